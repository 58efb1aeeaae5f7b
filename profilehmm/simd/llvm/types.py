"""The numba types of vectors and views."""

from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from profilehmm.simd.semirings import Sum

Definition: TypeAlias = tuple[Any, Callable[..., Any]]  # an intrinsic's signature and emitter


class VectorType(types.Type):
    def __init__(self, dtype: Any, lanes: int, semiring: type = Sum) -> None:
        self.dtype, self.lanes, self.semiring = dtype, lanes, semiring
        super().__init__(name=f"{dtype}x{lanes}{semiring.__name__}")


class ViewType(types.Type):
    """A pointer into an array. Item `i`, a scalar or a vector, starts `i * step` elements on."""

    def __init__(self, item: Any, step: int) -> None:
        self.item, self.step = item, step
        self.dtype = getattr(item, "dtype", item)
        super().__init__(name=f"view({item}, {step})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


@register_model(ViewType)
class _ViewModel(models.StructModel):
    """`first` and `end` serve NUMBA_BOUNDSCHECK; without it, LLVM drops them."""

    def __init__(self, manager: Any, view: ViewType) -> None:
        pointer = types.CPointer(view.dtype)
        super().__init__(manager, view, [("data", pointer), ("first", pointer), ("end", pointer)])
