"""Every model class, registered with transformers' Auto classes on import."""

from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoProcessor

from .modeling_bag_of_words import BagOfWordsForSequenceClassification
from .modeling_cnn import CharCnnForSequenceClassification, CnnLstmForSequenceClassification
from .modeling_concat import ConcatForSequenceClassification
from .modeling_fragment import FragmentPreTrainedModel
from .modeling_fragment_encoder import (
    FineTunedForSequenceClassification,
    FrozenForSequenceClassification,
)
from .modeling_fragment_ngrams import NgramsForSequenceClassification
from .modeling_genre_aware import GenreAwareForSequenceClassification
from .modeling_likeability import LikeabilityPreTrainedModel
from .modeling_robert import RobertForSequenceClassification
from .modeling_segments import SegmentsForSequenceClassification
from .modeling_shallow import ShallowForSequenceClassification
from .modeling_svm import SvmForSequenceClassification
from .modeling_tobert import TobertForSequenceClassification
from .modeling_ulmfit import UlmfitForSequenceClassification
from .pipeline_book import register_pipelines

HEADS: dict[str, type[LikeabilityPreTrainedModel]] = {
    "segments": SegmentsForSequenceClassification,
    "counted": BagOfWordsForSequenceClassification,
    "shallow": ShallowForSequenceClassification,
    "svm": SvmForSequenceClassification,
    "robert": RobertForSequenceClassification,
    "tobert": TobertForSequenceClassification,
    "concat": ConcatForSequenceClassification,
    "genre-aware": GenreAwareForSequenceClassification,
}
FRAGMENT_HEADS: dict[str, type[FragmentPreTrainedModel]] = {
    "ngrams": NgramsForSequenceClassification,
    "frozen": FrozenForSequenceClassification,
    "fine-tuned": FineTunedForSequenceClassification,
    "char-cnn": CharCnnForSequenceClassification,
    "cnn-lstm": CnnLstmForSequenceClassification,
    "ulmfit": UlmfitForSequenceClassification,
}
MODELS = (*HEADS.values(), *FRAGMENT_HEADS.values())

for _model_class in MODELS:
    _config_class = _model_class.config_class
    AutoConfig.register(_config_class.model_type, _config_class, exist_ok=True)
    AutoModel.register(_config_class, _model_class, exist_ok=True)
    AutoModelForSequenceClassification.register(_config_class, _model_class, exist_ok=True)
    AutoProcessor.register(_config_class, _model_class.processor_class, exist_ok=True)
register_pipelines()
