"""A page's graphics objects: finding images, and text that is invisible, struck out or repeated."""

from collections.abc import Callable, Sequence
from ctypes import byref, c_float, c_uint, c_ulong, c_ushort
from functools import cached_property
from typing import Any

import numpy as np
import pypdfium2
from pypdfium2 import PdfMatrix, raw

from hf_likeability.reading.formats.pdf import bindings
from hf_likeability.reading.scans import count_text_lines

type _Box = Sequence[float]  # left, bottom, right, top, in points

_MIN_GRAPHICS_FRACTION = 0.25
# Text converted to outlines has many small paths.
_MIN_OUTLINE_PATHS = 100
_MIN_WHITE_LEVEL = 245
_MAX_RULE_HEIGHT = 3
_MIN_LEGIBLE_HEIGHT = 1.5
_MAX_SHADOW_OFFSET = 2.5
_MIN_WORD_WIDTH = 15
_SIZE_TOLERANCE = 0.0731  # not a divisor of round sizes, which would fall between two bins
_VISIBILITY_RENDER_HEIGHT = 1200
_MIN_CONTRAST = 16


class PageObjects:
    """The objects of one page, including those inside form XObjects.

    Args:
        page: An open page, whose text page has not been loaded yet.
    """

    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self._page = page
        self._page_box = page.get_bbox()
        self._texts: list[tuple[Any, _Box]] = []
        self._paths: list[_Box] = []
        self._images: list[_Box] = []
        self._collect_objects(page.raw, raw.FPDFPage_CountObjects, bindings.get_page_object, None)

    def has_large_graphics(self) -> bool:
        """Return whether images or outlines cover much of the page."""
        image_area = sum(map(_get_area, self._images))
        has_images = image_area > _MIN_GRAPHICS_FRACTION * _get_area(self._page_box)
        return has_images or len(self._paths) >= _MIN_OUTLINE_PATHS

    def has_scanned_region(self) -> bool:
        """Return whether a large image shows lines of print that no text object covers."""
        return any(
            count_text_lines(self._crop_pixels(image))
            for image in self._images
            if _get_area(image) > _MIN_GRAPHICS_FRACTION * _get_area(self._page_box)
            and not any(
                image[0] <= box[0] <= image[2] and image[1] <= box[1] <= image[3]
                for _, box in self._texts
            )
        )

    def has_large_text(self) -> bool:
        """Return whether a text object is much taller than most, as a drop cap is."""
        heights = sorted([box[3] - box[1] for _, box in self._texts])
        return bool(heights) and heights[-1] > 1.4 * heights[len(heights) // 2]

    def deactivate_hidden_text(self, *, has_layers: bool) -> None:
        """Exclude from text extraction what a reader of the page would not take as its text.

        Args:
            has_layers: Whether the document has optional content, which may be switched off.
        """
        rules = [box for box in self._paths if box[3] - box[1] < _MAX_RULE_HEIGHT < box[2] - box[0]]
        page_left, page_bottom, page_right, page_top = self._page_box
        red, green, blue, alpha = c_uint(), c_uint(), c_uint(), c_uint(255)
        color_pointers = tuple(map(byref, (red, green, blue, alpha)))
        origins_by_size: dict[tuple[float, float], list[complex]] = {}
        hidden, unpainted = [], []
        for handle, box in self._texts:
            left, bottom, right, top = box
            width, height = right - left, top - bottom
            if bindings.get_render_mode(handle) == raw.FPDF_TEXTRENDERMODE_INVISIBLE:
                unpainted.append(handle)
                continue
            bindings.get_fill_color(handle, *color_pointers)
            is_faint = (
                red.value > _MIN_WHITE_LEVEL < min(green.value, blue.value) or not alpha.value
            )
            if (
                right < page_left
                or left > page_right
                or top < page_bottom
                or bottom > page_top
                or (0 < height < _MIN_LEGIBLE_HEIGHT and _has_tiny_font(handle))
                or ((is_faint or (has_layers and _is_in_layer(handle))) and self._is_blank(box))
                or (rules and _is_struck_out(box, rules))
            ):
                hidden.append(handle)
            elif width > _MIN_WORD_WIDTH:  # simulated bold and shadows draw the same text twice
                origins = origins_by_size.setdefault(
                    (width // _SIZE_TOLERANCE, height // _SIZE_TOLERANCE), []
                )
                origin = complex(left, bottom)
                for other in origins:
                    if abs(origin - other) < _MAX_SHADOW_OFFSET:
                        hidden.append(handle)
                        break
                origins.append(origin)
        # Unpainted text over a scan is its OCR layer.
        if len(unpainted) < len(self._texts) and unpainted and not self.has_large_graphics():
            hidden += unpainted
        for handle in hidden:
            raw.FPDFPageObj_SetIsActive(handle, False)

    def _collect_objects(
        self,
        parent: Any,
        count_objects: Callable[[Any], int],
        get_object: Callable[[Any, int], Any],
        matrix: PdfMatrix | None,
    ) -> None:
        bounds = (c_float * 4)()
        pointers = tuple(byref(bounds, 4 * index) for index in range(4))
        for index in range(count_objects(parent)):
            handle = get_object(parent, index)
            object_type = bindings.get_object_type(handle)
            bindings.get_object_bounds(handle, *pointers)
            box = bounds[:]
            if matrix is not None:
                box = matrix.on_rect(*box)
            if object_type == raw.FPDF_PAGEOBJ_TEXT:
                self._texts.append((handle, box))
            elif object_type == raw.FPDF_PAGEOBJ_PATH:
                self._paths.append(box)
            elif object_type == raw.FPDF_PAGEOBJ_IMAGE:
                self._images.append(box)
            elif object_type == raw.FPDF_PAGEOBJ_FORM:
                form_matrix = _get_matrix(handle).multiply(matrix or PdfMatrix())
                self._collect_objects(
                    handle, raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject, form_matrix
                )

    @cached_property
    def _pixels(self) -> np.ndarray:
        return render_grayscale(self._page, _VISIBILITY_RENDER_HEIGHT)

    def _is_blank(self, box: _Box) -> bool:
        """Whether the rendered page is uniform inside `box`."""
        region = self._crop_pixels(box)
        return not region.size or int(np.ptp(region)) < _MIN_CONTRAST

    def _crop_pixels(self, box: _Box) -> np.ndarray:
        page_left, page_bottom, _, page_top = self._page_box
        scale = len(self._pixels) / (page_top - page_bottom)
        left, right = (max(round((x - page_left) * scale), 0) for x in box[::2])
        bottom, top = (max(round((page_top - y) * scale), 0) for y in box[1::2])
        return self._pixels[top + 1 : bottom - 1, left + 1 : right - 1]


def render_grayscale(page: pypdfium2.PdfPage, height: int) -> np.ndarray:
    """Render a page without its rotation or annotations.

    Args:
        page: A page of an open document.
        height: The image's height in pixels, which is reduced for a very wide page.

    Returns:
        Intensities of shape `(rows, columns)`.
    """
    left, bottom, right, top = page.get_bbox()
    scale = height / max(top - bottom, (right - left) / 3, 1)
    bitmap = page.render(scale, -page.get_rotation() % 360, grayscale=True, draw_annots=False)
    pixels = bitmap.to_numpy()
    return pixels.reshape(*pixels.shape[:2], -1)[:, :, 0].copy()


def _get_area(box: _Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _get_matrix(handle: Any) -> PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(handle, matrix)
    return PdfMatrix.from_raw(matrix)


def _has_tiny_font(handle: Any) -> bool:
    size, matrix = c_float(), _get_matrix(handle)
    raw.FPDFTextObj_GetFontSize(handle, size)
    return abs(size.value * complex(matrix.c, matrix.d)) < _MIN_LEGIBLE_HEIGHT


def _is_in_layer(handle: Any) -> bool:
    name, length = (c_ushort * 3)(), c_ulong()
    for index in range(raw.FPDFPageObj_CountMarks(handle)):
        raw.FPDFPageObjMark_GetName(raw.FPDFPageObj_GetMark(handle, index), name, 6, length)
        if length.value == 6 and bytes(name).decode("utf-16-le", "replace") == "OC\0":
            return True
    return False


def _is_struck_out(box: _Box, rules: list[_Box]) -> bool:
    """Whether a rule crosses the middle of the text. An underline is in its bottom quarter."""
    left, bottom, right, top = box
    inset = 0.3 * (top - bottom)
    return any(
        rule[0] < left + 2
        and rule[2] > right - 2
        and bottom + inset < (rule[1] + rule[3]) / 2 < top
        for rule in rules
    )
