import re
import tarfile

import pytest

from hf_likeability.models.errors import InputError
from hf_likeability.models.language import is_english
from hf_likeability.models.prose import extract_prose
from hf_likeability.models.repeats import drop_repeats

BOILERPLATE = re.compile(r"Gutenberg-tm|START OF TH|SMALL PRINT|Proofreading Team|\[Illustration")
# A header and a licence around a title, with the poems taken out.
WITHOUT_A_BODY = "109-to-strip.txt"


def read_archive(path):
    with tarfile.open(path) as archive:
        return {
            member.name: archive.extractfile(member).read().decode("utf-8", "replace")
            for member in archive
            if member.isfile()
        }


def test_gutenberg_files_of_every_era(data_directory):
    texts = read_archive(data_directory / "gutenberg_raw" / "texts.tar.xz")
    raw = {name.split("/")[-1]: text for name, text in texts.items() if "raw/" in name}
    assert len(raw) == 29
    with pytest.raises(InputError):
        extract_prose(raw.pop(WITHOUT_A_BODY))
    for name, text in raw.items():
        prose = extract_prose(text)
        assert not BOILERPLATE.search(prose), name
        assert len(prose.split()) > 0.85 * len(text.split()) - 3200, name


def test_novels_survive_resaving_and_padding(data_directory):
    for name, text in read_archive(data_directory / "boco" / "books.tar.xz").items():
        prose = extract_prose(text)
        assert is_english(prose), name
        lines = "\n".join(" ".join(block.split()) for block in re.split(r"\n\s*\n", text))
        assert extract_prose(lines).split() == prose.split(), name
        assert len(drop_repeats(f"{prose}\n\n{prose}")) == pytest.approx(len(prose), rel=0.01), name


def test_german_novels_are_not_english(data_directory):
    novels = read_archive(data_directory / "eltec_deu" / "level1.tar.xz")
    assert novels
    assert not any(is_english(re.sub("<[^>]+>", "", novel)) for novel in novels.values())
