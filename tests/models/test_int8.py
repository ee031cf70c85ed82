import copy

import pytest
import torch
from transformers import DistilBertConfig, DistilBertModel

from hf_likeability.models.modeling_int8 import Avx2Int8Linear, Int8Linear
from hf_likeability.models.modeling_precision import InferenceCopy

HAS_AVX2 = torch.cpu.get_capabilities().get("avx2", False)
LAYER_CLASSES = [Int8Linear, *[Avx2Int8Linear] * HAS_AVX2]


@pytest.fixture(autouse=True)
def seed_and_disable_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def compute_relative_error(actual, expected):
    return (actual - expected).norm() / expected.norm()


@pytest.mark.parametrize("layer_class", LAYER_CLASSES)
@pytest.mark.parametrize("token_count", [1, 100])
def test_outputs_are_close_to_fp32(layer_class, token_count):
    linear, inputs = torch.nn.Linear(64, 48), torch.randn(3, token_count, 64) + torch.randn(64)
    assert compute_relative_error(layer_class(linear)(inputs), linear(inputs)) < 0.02


@pytest.mark.parametrize("layer_class", LAYER_CLASSES)
def test_the_largest_products_do_not_saturate(layer_class):
    linear, inputs = torch.nn.Linear(64, 48), torch.ones(1, 2, 64)
    linear.weight.fill_(1)
    inputs[:, 1] = -1
    assert compute_relative_error(layer_class(linear)(inputs), linear(inputs)) < 0.001


@pytest.mark.parametrize("layer_class", LAYER_CLASSES)
def test_a_segment_does_not_depend_on_its_batch(layer_class):
    layer, segment = layer_class(torch.nn.Linear(32, 32)), torch.randn(1, 20, 32)
    torch.testing.assert_close(layer(torch.cat([segment, 1000 * segment]))[:1], layer(segment))


def test_an_int8_encoder_is_close_to_fp32_and_its_owner_can_be_copied():
    config = DistilBertConfig(vocab_size=20, dim=256, hidden_dim=256, n_layers=1, n_heads=2)
    encoder, cache = DistilBertModel(config).eval(), InferenceCopy()
    input_ids = torch.randint(20, (2, 30))
    actual = cache.get_encoder(encoder, "int8")(input_ids)[0]
    assert compute_relative_error(actual, encoder(input_ids)[0]) < 0.02
    assert torch.equal(copy.deepcopy(cache).get_encoder(encoder, "int8")(input_ids)[0], actual)
