"""The tables of docs/results/summaries.md."""

from benchmarks import docs
from hf_likeability.evaluation.record import Record
from hf_likeability.evaluation.tables import format_markdown_table
from hf_likeability.tasks.summaries.card import REAL_ROW, UNTUNED_ROW, format_rows

GENERATOR_TITLES = {"lora": "GPT-2, LoRA", "full": "GPT-2, fully tuned", "lstm": "LSTM"}
DECODING_TITLES = {
    "sampling": "`--guidance 1`",
    "guided": "`--guidance 2`",
    "paper": "`--decoding paper`",
}


def format_generators(results: Record) -> str:
    test = results["test"]
    titles = {**GENERATOR_TITLES, UNTUNED_ROW: "GPT-2, untuned", REAL_ROW: "Real summaries"}
    tuned, untuned = test["rows"]["lora"], test["rows"][UNTUNED_ROW]
    chance = 1 / len(test["genres"])
    summary_gain, prompted_gain = (
        1 - tuned["perplexity"][tokens] / untuned["perplexity"][tokens]
        for tokens in ("summary", "with_prompt")
    )
    tuned_margin, untuned_margin = (row["adherence"]["value"] - chance for row in (tuned, untuned))
    return (
        format_rows({title: test["rows"][name] for name, title in titles.items()})
        + f"\n\nWith LoRA, perplexity is {prompted_gain:.0%} below the untuned model's on prompted "
        f"summaries, and {summary_gain:.0%} below without the prompts. Its adherence is "
        f"{tuned_margin:.3f} above chance ({chance:.3f}), and the untuned model's "
        f"{untuned_margin:.3f}. Perplexity is over {test['read']} test summaries, and each model "
        f"generated {test['written']}."
    )


def format_runs(results: Record) -> str:
    rows = [
        [
            title,
            f"{results[name]['training']['epochs']:.2f}",
            f"{results[name]['training']['tokens']:,}",
            f"{results[name]['seconds'] / 60:.0f}",
            f"`{results[name]['flags'].partition(' --skip_test')[0]}`",
        ]
        for name, title in GENERATOR_TITLES.items()
    ]
    return format_markdown_table(["", "Epochs", "Tokens", "CPU minutes", "Arguments"], rows)


def format_decodings(results: Record) -> str:
    return format_rows(
        {title: results["decodings"][name] for name, title in DECODING_TITLES.items()}
    )


RESULTS_FILE = docs.RESULTS / "summaries.json"
SECTIONS: docs.Sections = {
    "summaries": (RESULTS_FILE, format_generators),
    "summaries-runs": (RESULTS_FILE, format_runs),
    "summaries-decodings": (RESULTS_FILE, format_decodings),
}
