import re
from importlib import import_module
from inspect import signature

import pytest

from benchmarks import docs
from hf_likeability.cli import main
from hf_likeability.packaged import DEFAULT_MODEL
from hf_likeability.tasks.registry import build_card


@pytest.mark.parametrize("page", docs.list_pages(), ids=lambda page: page.name)
def test_generated_sections_are_current_and_links_resolve(page):
    text = page.read_text("utf-8")
    assert docs.render_page(text) == text
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_shows_the_samples_real_output(capsys, monkeypatch):
    monkeypatch.chdir(docs.ROOT)
    assert main(["score", "examples/the-ferry-bell.txt"]) == 0
    output = "\n".join(line.rstrip() for line in capsys.readouterr().out.splitlines())
    assert f"```text\n{output}\n```" in (docs.ROOT / "README.md").read_text("utf-8")


def test_the_packaged_model_is_small_and_its_card_is_current():
    assert sum(file.stat().st_size for file in DEFAULT_MODEL.iterdir()) < 15_000_000
    card = docs.ROOT / "model_cards" / "likeability-counted.md"
    assert card.read_text("utf-8") == str(build_card(DEFAULT_MODEL))


def test_the_api_reference_names_real_functions_and_parameters():
    page = (docs.ROOT / "docs" / "api.md").read_text("utf-8")
    sections = re.findall(r"^## `(\S+)`\n(.*?)(?=^## )", page, re.MULTILINE | re.DOTALL)
    assert sections
    for module, section in sections:
        for name, parameters in re.findall(r"^\| `(\w+)\((.*?)\)` \|", section, re.MULTILINE):
            documented = set(re.findall(r"(?:^|, )(\w+)", parameters))
            assert documented <= set(signature(getattr(import_module(module), name)).parameters)
