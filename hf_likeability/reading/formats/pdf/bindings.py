"""Low-overhead bindings of the PDFium getters that are called for every line.

pypdfium2's bindings convert each argument and release the GIL, which costs several times as much
as these getters do. Here callers must pass handles, `int`s and `ctypes.byref` pointers.
"""

from collections.abc import Callable
from ctypes import PYFUNCTYPE, c_void_p, cast
from typing import Any

from pypdfium2 import raw


def _bind(function: Any) -> Callable[..., Any]:
    bound: Any = cast(cast(function, c_void_p), PYFUNCTYPE(function.restype))
    bound.argtypes = None
    return bound


get_page_object = _bind(raw.FPDFPage_GetObject)
get_object_type = _bind(raw.FPDFPageObj_GetType)
get_object_bounds = _bind(raw.FPDFPageObj_GetBounds)
get_fill_color = _bind(raw.FPDFPageObj_GetFillColor)
get_render_mode = _bind(raw.FPDFTextObj_GetTextRenderMode)
get_font_size = _bind(raw.FPDFText_GetFontSize)
get_character_matrix = _bind(raw.FPDFText_GetMatrix)
get_character_origin = _bind(raw.FPDFText_GetCharOrigin)
