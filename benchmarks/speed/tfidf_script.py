"""The peer of a cold `likeability score`: load a fitted scikit-learn pipeline and score a file."""

import pickle
import sys
from pathlib import Path

if __name__ == "__main__":
    pipeline_path, text_path = map(Path, sys.argv[1:])
    print(pickle.loads(pipeline_path.read_bytes()).predict([text_path.read_text("utf-8")]))
