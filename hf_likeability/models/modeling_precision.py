"""Selects the fastest precision that a device supports, and converts an encoder to it."""

import copy

import torch
from torch import nn

from .fingerprint import get_weights_version
from .modeling_int8 import Avx2Int8Linear, Int8Linear

PRECISIONS = ("int8", "bf16", "fp32")
# Smaller layers gain less from int8 than quantizing their input costs.
MIN_INT8_FEATURES = 256


def has_fast_bf16(device: torch.device) -> bool:
    """Detect native bf16 support. Emulated bf16 is slower than fp32.

    Args:
        device: Any device.

    Returns:
        Whether bf16 is faster than fp32 on it.
    """
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return _has_cpu_feature(device, "avx512_bf16")


def get_fastest_precision(device: torch.device, lowest: str) -> str:
    """Select a precision for scoring.

    Args:
        device: Any device.
        lowest: The lowest of `PRECISIONS` that is allowed.

    Returns:
        The lowest allowed precision that the device supports natively.
    """
    supported = {"int8": _has_cpu_feature(device, "avx2"), "bf16": has_fast_bf16(device)}
    allowed = PRECISIONS[PRECISIONS.index(lowest) :]
    return next(precision for precision in allowed if supported.get(precision, True))


def _has_cpu_feature(device: torch.device, feature: str) -> bool:
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get(feature))


class InferenceCopy:
    """Caches a low-precision copy of an encoder until the encoder's weights change."""

    def __init__(self) -> None:
        self.clear()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        # Packed weights can be neither copied nor pickled, so a copy starts empty.
        return type(self), ()

    def clear(self) -> None:
        """Free the copy."""
        self._cache: tuple[object, nn.Module] | None = None

    def get_encoder(self, encoder: nn.Module, lowest_precision: str) -> nn.Module:
        """Get the encoder to score with.

        Args:
            encoder: The original, which is never modified.
            lowest_precision: The lowest of `PRECISIONS` that is allowed.

        Returns:
            The copy, or `encoder` itself if the fastest precision is fp32.
        """
        precision = get_fastest_precision(next(encoder.parameters()).device, lowest_precision)
        if precision == "fp32":
            return encoder
        key = (precision, get_weights_version(encoder))
        if self._cache is None or self._cache[0] != key:
            self._cache = (key, _convert_encoder(encoder, precision))
        return self._cache[1]


def _convert_encoder(encoder: nn.Module, precision: str) -> nn.Module:
    device = next(encoder.parameters()).device
    dtype = torch.bfloat16 if has_fast_bf16(device) else torch.float32
    int8_class = Int8Linear if _has_cpu_feature(device, "avx512_vnni") else Avx2Int8Linear
    # `deepcopy` substitutes the entries of its memo, so no weight is copied twice.
    memo: dict[int, object] = {}
    for name, layer in encoder.named_modules():
        is_large = isinstance(layer, nn.Linear) and min(layer.weight.shape) >= MIN_INT8_FEATURES
        if precision == "int8" and is_large and "lora_" not in name:
            memo[id(layer)] = int8_class(layer)
        else:
            for weight in layer.parameters(recurse=False):
                memo[id(weight)] = nn.Parameter(weight.detach().to(dtype), False)
    return copy.deepcopy(encoder, memo).to(dtype).eval()
