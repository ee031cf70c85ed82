"""Fingerprints of a model's weights, which tie a calibration to the weights it was fitted on."""

import hashlib
from typing import Any

import torch
from torch import nn

FLOAT_DTYPES = (torch.bfloat16, torch.float16, torch.float32)  # by increasing precision
SAMPLES_PER_TENSOR = 64


def compute_fingerprints(model: nn.Module) -> list[str]:
    """Fingerprint the weights as they are, and as any cast would leave them.

    Args:
        model: Any module.

    Returns:
        The values that `compute_fingerprint` can return while the weights are only moved or cast.
    """
    return sorted({_hash_weights(model, dtype) for dtype in FLOAT_DTYPES})


def compute_fingerprint(model: nn.Module) -> str:
    """Fingerprint the weights at the lowest precision among them.

    Args:
        model: Any module.

    Returns:
        A digest that is the same on every device.
    """
    dtypes = {tensor.dtype for tensor in model.state_dict().values()}
    return _hash_weights(model, next((d for d in FLOAT_DTYPES if d in dtypes), torch.float32))


def get_weights_version(model: nn.Module) -> tuple[Any, ...]:
    """Build a cache key for values derived from the weights, without reading all of them.

    Args:
        model: Any module.

    Returns:
        A key that changes when a tensor is replaced, moved or updated, or an adapter is switched.
    """
    tensors = [*model.parameters(), *model.buffers()]
    # A write through `.data`, as in PEFT's merge, changes neither the address nor the version.
    samples = [
        tensor.detach().flatten()[:: tensor.numel() // SAMPLES_PER_TENSOR + 1].float()
        for tensor in tensors
    ]
    return (
        [(tensor.data_ptr(), tensor.is_inference() or tensor._version) for tensor in tensors],
        torch.cat(samples).cpu().numpy().tobytes(),
        _get_adapter_states(model),
    )


def _hash_weights(model: nn.Module, dtype: torch.dtype) -> str:
    checksums = [
        # Integer sums are exact, so they do not depend on the device's order of addition.
        int(tensor.to(dtype).float().flatten().view(torch.int32).sum())
        if tensor.is_floating_point()
        else int(tensor.sum())
        for _, tensor in sorted(model.state_dict().items())
    ]
    return hashlib.sha256(repr((checksums, _get_adapter_states(model))).encode()).hexdigest()[:16]


def _get_adapter_states(model: nn.Module) -> list[tuple[Any, ...]]:
    return [
        (module.disable_adapters, module.active_adapters)
        for module in model.modules()
        if "_disable_adapters" in vars(module)
    ]
