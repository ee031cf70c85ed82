"""The processor of the bag-of-words model."""

import numpy as np

from .book import Book
from .configuration_bag_of_words import BagOfWordsConfig
from .predictor_bag_of_words import encode_book
from .processing_base import BookFeatures, LikeabilityProcessor


class BagOfWordsProcessor(LikeabilityProcessor):
    """Converts whole books to hashed token ids. It needs no vocabulary file."""

    config_class = BagOfWordsConfig

    def extract_features(self, book: Book) -> BookFeatures:
        token_ids = encode_book(book)
        return {
            "input_ids": token_ids,
            "attention_mask": np.ones(len(token_ids), dtype=bool),
            "word_counts": book.unrepeated_words,
            "full_words": book.full_words or 0,
            "genre_ids": self.get_genre_id(book),
        }
