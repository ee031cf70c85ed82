"""The Hub's main rules for a card's YAML metadata, which the Hub double enforces."""

import re

import yaml

REPO_ID = r"([\w.-]+/)?[\w.-]+"
VALUE_PATTERNS = {
    "license": r"apache-2\.0|mit|cc0-1\.0|cc-by(-nc)?(-sa)?-[34]\.0|other|unknown",
    "language": r"[a-z]{2,3}|code|multilingual",
    "pipeline_tag": r"text-classification|text-generation|feature-extraction",
    "task_categories": r"[a-z-]+",
    "library_name": r"[\w.-]+",
    "base_model": REPO_ID,
    "datasets": REPO_ID,
    "tags": r".+",
}


def find_metadata_errors(card):
    """Return a message for each rule that the text of a README.md breaks."""
    front_matter = re.match(r"---\n(.*?)\n---", card, re.DOTALL)
    try:
        metadata = (yaml.safe_load(front_matter[1]) if front_matter else None) or {}
    except yaml.YAMLError as error:
        return [f"invalid YAML: {error}"]
    errors = [
        f'"{key}" cannot be {value!r}'
        for key, pattern in VALUE_PATTERNS.items()
        if key in metadata
        for value in (metadata[key] if isinstance(metadata[key], list) else [metadata[key]])
        if not (isinstance(value, str) and re.fullmatch(pattern, value))
    ]
    for model in metadata.get("model-index", []):
        errors += [] if model.get("name") else ['"model-index" needs a name']
        for result in model["results"]:
            dataset = result["dataset"]
            if not (dataset.get("name") and re.fullmatch(REPO_ID, dataset.get("type", ""))):
                errors.append(f'"dataset" needs a name and a type, unlike {dataset}')
            errors += [
                f'"metrics" needs a type and a number, unlike {metric}'
                for metric in result["metrics"]
                if not (metric.get("type") and isinstance(metric.get("value"), int | float))
            ]
    for config in metadata.get("configs", []):
        if not config.get("config_name") or not config.get("data_files"):
            errors.append(f'"configs" needs a config_name and data_files, unlike {config}')
    return errors
