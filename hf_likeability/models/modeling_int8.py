"""Linear layers that multiply in int8 on a CPU."""

import torch
from torch import nn

# AVX2 adds pairs of uint8 x int8 products in 16 bits, which larger weights would saturate.
AVX2_WEIGHT_LIMIT = 64
UINT8_ZERO_POINT = 128
CENTERING_TOKENS = 64


def quantize_rows(matrix: torch.Tensor, limit: int = 126) -> tuple[torch.Tensor, torch.Tensor]:
    """Quantize symmetrically with one scale per row, so that a token's outliers affect no other.

    Args:
        matrix: A 2-D floating-point tensor.
        limit: The largest quantized magnitude.

    Returns:
        The int8 matrix, and a column of scales.
    """
    magnitudes = matrix.abs()
    # Positive floats sort as their bits do, and the maximum of integers is much faster.
    bits = magnitudes.view(torch.int16 if magnitudes.element_size() == 2 else torch.int32)
    scales = (bits.amax(-1, keepdim=True).view(matrix.dtype) / limit).clamp_(min=1e-12)
    return torch.div(matrix, scales, out=magnitudes).round_().to(torch.int8), scales


class Int8Linear(nn.Module):
    """A dynamically quantized copy of a linear layer, for CPUs with AVX-512 VNNI.

    Args:
        linear: The layer to copy.
    """

    weight: torch.Tensor
    scales: torch.Tensor
    bias: torch.Tensor

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight, scales = quantize_rows(linear.weight.detach().float())
        bias = torch.zeros(len(weight)) if linear.bias is None else linear.bias.detach()
        self.register_buffer("weight", weight.t().contiguous())
        self.register_buffer("scales", scales.flatten())
        self.register_buffer("bias", bias)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows, row_scales = quantize_rows(inputs.flatten(0, -2))
        product = torch._int_mm(rows, self.weight).to(inputs.dtype).mul_(row_scales)
        torch.addcmul(self.bias, product, self.scales, out=product)
        return product.unflatten(0, inputs.shape[:-1])


class Avx2Int8Linear(nn.Module):
    """A dynamically quantized copy of a linear layer, for CPUs with AVX2 but no VNNI.

    Its weights have only 7 bits. To make up for that, it quantizes each token's difference from
    the mean of its segment's first tokens, and multiplies that mean in fp32.

    Args:
        linear: The layer to copy.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight = linear.weight.detach().float()
        self.bias = None if linear.bias is None else linear.bias.detach().float()
        weight, scales = quantize_rows(self.weight, AVX2_WEIGHT_LIMIT)
        self.packed_weight = torch.ops.onednn.qlinear_prepack(weight, None)
        self.scales = scales.flatten()
        self.zero_points = torch.zeros(len(weight), dtype=torch.long)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        means = inputs[..., :CENTERING_TOKENS, :].mean(-2, keepdim=True)
        rows, row_scales = quantize_rows((inputs - means).flatten(0, -2))
        product = torch.ops.onednn.qlinear_pointwise(
            qx=rows.view(torch.uint8).add_(UINT8_ZERO_POINT),
            x_scale=1.0,
            x_zero_point=UINT8_ZERO_POINT,
            qw=self.packed_weight,
            w_scale=self.scales,
            w_zero_point=self.zero_points,
            bias=None,
            output_scale=1.0,
            output_zero_point=0,
            output_dtype=torch.float32,
            post_op_name="none",
            post_op_args=[],
            post_op_algorithm="",
        ).unflatten(0, inputs.shape[:-1])
        offsets = nn.functional.linear(means, self.weight, self.bias)
        return torch.addcmul(offsets, product, row_scales.view(*inputs.shape[:-1], 1), out=product)
