"""From a variant to an object file: numba writes the LLVM IR, and LLVM optimises it for a level."""

import functools
import json
import re
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numba
from llvmlite import binding
from numba import types

from profilehmm import simd
from profilehmm.simd.levels import ARCHITECTURE, LEVEL
from profilehmm.simd.llvm.entry import entry_module
from profilehmm.simd.variants import Variant, dtype_named

# No blanket fastmath: −inf is an ordinary score.
_OPTIONS = {
    "error_model": "numpy",
    "fastmath": {"contract"},
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
}
_IN_THE_C_LIBRARY = ("frexp", "ldexp")  # numba has wrappers of these


# numba looks a module's names up without its `__getattr__`, which loads them.
vars(simd).update({name: getattr(simd, name) for name in dir(simd)})


def jitted(function: Callable[..., Any], inline: bool) -> Any:
    dispatcher = numba.njit(**_OPTIONS, forceinline=inline)(function)
    template_for = dispatcher.get_call_template
    # Otherwise a caller that passes True, and one that passes False, each compile a copy.
    dispatcher.get_call_template = lambda args, keywords: template_for(
        tuple(map(types.unliteral, args)), keywords
    )
    return dispatcher


def object_code(variant: Variant) -> bytes:
    dispatcher = getattr(import_module(variant.module), variant.name)
    arguments = tuple(map(_numba_type, json.loads(variant.types)))
    dispatcher.compile(arguments)
    compiled, machine = dispatcher.overloads[arguments], _machine()
    module = binding.parse_assembly(dispatcher.inspect_llvm(arguments))
    module.link_in(binding.parse_assembly(str(entry_module(variant.symbol, compiled))))
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    for value in (*module.functions, *module.global_variables):
        if value.name.removeprefix("numba_") in _IN_THE_C_LIBRARY:
            value.name = value.name.removeprefix("numba_")
        elif not value.is_declaration and value.name != variant.symbol:
            value.linkage = "internal"

    tuning = binding.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization, tuning.slp_vectorization = True, False
    passes = binding.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    for function in module.functions:
        if function.is_declaration and re.match("numba_|NRT_", function.name):
            raise TypeError(f"{function.name} is part of numba's runtime, which kernels lack")
    return bytes(machine.emit_object(module))


@functools.cache
def _machine() -> Any:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    triple = binding.get_process_triple()
    if LEVEL.architecture != ARCHITECTURE:
        triple = f"{LEVEL.architecture}-{triple.partition('-')[2]}"
    features = ",".join(f"+{feature}" for feature in LEVEL.features.split())
    # As in numba's own machine: these are what LLVM can link in memory.
    relocation = {"x86_64": "static", "powerpc64le": "pic"}.get(LEVEL.architecture, "default")
    return binding.Target.from_triple(triple).create_target_machine(
        LEVEL.cpu, features, opt=3, reloc=relocation, jit=True
    )


def _numba_type(described: Any) -> Any:
    if described is None:
        return types.none
    if isinstance(described, list):
        module, _, name = described[0].rpartition(".")
        kind = getattr(import_module(module), name) if name else tuple
        return types.BaseTuple.from_types([*map(_numba_type, described[1:])], kind)
    name, _, shape = described.partition("[")
    item = numba.from_dtype(dtype_named(name))
    dimensions, _, is_strided = shape.partition("]")
    return types.Array(item, int(dimensions), "A" if is_strided else "C") if shape else item
