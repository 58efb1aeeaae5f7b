"""The function through which Python calls a compiled variant.

It checks and unpacks the arguments, releases the GIL around the kernel, and packs the result. It
uses only Python's stable C interface, and the first fields of NumPy's array, which are stable too.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

_INT, _LONG, _SIZE = ir.IntType(32), ir.IntType(64), cgutils.intp_t
_OBJECT, _SIZES = ir.IntType(8).as_pointer(), _SIZE.as_pointer()
_HEADER = ir.ArrayType(_SIZE, object.__basicsize__ * 8 // _SIZE.width - 1)  # all but the class
_FIELDS = [_HEADER, _OBJECT, _OBJECT, _INT, _SIZES, _SIZES, _OBJECT, _OBJECT, _INT]
_CLASS, _DATA, _DIMENSIONS, _SHAPE, _STRIDES, _, _DTYPE, _FLAGS = range(1, 9)
_C_CONTIGUOUS, _EQUAL = 1, 2  # NumPy's flag, and Python's comparison


def entry_module(symbol: str, compiled: Any) -> ir.Module:
    """For a `numba` compile result. The function takes the expected classes, and the arguments."""
    module, context, signature = ir.Module(), compiled.target_context, compiled.signature
    function = ir.Function(module, ir.FunctionType(_OBJECT, [_OBJECT, _OBJECT]), symbol)
    entry = _Entry(context, function)
    builder, given = entry.builder, types.BaseTuple.from_types(signature.args)
    arguments = cgutils.unpack_tuple(builder, entry.unpack(given, function.args[1]))
    with builder.if_then(cgutils.is_not_null(builder, entry.call(_OBJECT, "PyErr_Occurred"))):
        builder.ret(_OBJECT(None))

    shape = context.call_conv.get_function_type(signature.return_type, signature.args)
    kernel = ir.Function(module, shape, compiled.fndesc.mangled_name)
    thread = entry.call(_OBJECT, "PyEval_SaveThread")
    status, result = context.call_conv.call_function(
        builder, kernel, signature.return_type, signature.args, arguments, attrs=("noinline",)
    )
    entry.call(ir.VoidType(), "PyEval_RestoreThread", thread)
    with builder.if_then(status.is_error):
        error = builder.load(ir.GlobalVariable(module, _OBJECT, "PyExc_IndexError"))
        message = context.insert_const_string(module, f"{symbol} went outside an array")
        entry.call(ir.VoidType(), "PyErr_SetString", error, message)
        builder.ret(_OBJECT(None))
    builder.ret(entry.pack(signature.return_type, result))
    return module


class _Entry:
    def __init__(self, context: Any, function: ir.Function) -> None:
        self.context, self.builder = context, ir.IRBuilder(function.append_basic_block())
        self._classes, self._compared = function.args[0], 0

    def call(self, result: Any, name: str, *arguments: Any) -> Any:
        shape = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, shape, name)
        return self.builder.call(function, arguments)

    def unpack(self, kind: Any, value: Any) -> Any:
        """In the order of `classes_in`."""
        context, builder = self.context, self.builder
        self._require("==", self._field(value, _CLASS), self._next_expected())
        if isinstance(kind, types.BaseTuple):
            self._require("==", self.call(_SIZE, "PyTuple_Size", value), _SIZE(len(kind)))
            items = [self.unpack(own, self._item(value, n)) for n, own in enumerate(kind)]
            return context.make_tuple(builder, kind, items)
        if isinstance(kind, types.Array):
            return self._unpack_array(kind, value)
        if isinstance(kind, types.Boolean):
            return cgutils.is_true(builder, self.call(_INT, "PyObject_IsTrue", value))
        if isinstance(kind, types.Integer):
            number = self.call(_LONG, "PyLong_AsLongLong", value)
            return context.cast(builder, number, types.int64, kind)
        if isinstance(kind, types.Float):
            number = self.call(ir.DoubleType(), "PyFloat_AsDouble", value)
            return context.cast(builder, number, types.float64, kind)
        return context.get_dummy_value()

    def pack(self, kind: Any, value: Any) -> Any:
        context, builder = self.context, self.builder
        if isinstance(kind, types.BaseTuple):
            packed = self.call(_OBJECT, "PyTuple_New", _SIZE(len(kind)))
            with builder.if_then(cgutils.is_null(builder, packed)):
                builder.ret(packed)
            for n, own in enumerate(kind):
                item = self.pack(own, builder.extract_value(value, n))
                self.call(_INT, "PyTuple_SetItem", packed, _SIZE(n), item)
            return packed
        if isinstance(kind, types.Float):
            number = context.cast(builder, value, kind, types.float64)
            return self.call(_OBJECT, "PyFloat_FromDouble", number)
        if isinstance(kind, types.Boolean | types.Integer):
            name = "PyBool_FromLong" if kind == types.boolean else "PyLong_FromLongLong"
            return self.call(_OBJECT, name, context.cast(builder, value, kind, types.int64))
        none = builder.module.globals.get("_Py_NoneStruct")
        none = none or ir.GlobalVariable(builder.module, _OBJECT.pointee, "_Py_NoneStruct")
        self.call(ir.VoidType(), "Py_IncRef", none)
        return none

    def _unpack_array(self, kind: Any, value: Any) -> Any:
        context, builder = self.context, self.builder
        self._require("==", self._field(value, _DIMENSIONS), _INT(kind.ndim))
        if kind.layout == "C":
            flag = builder.and_(self._field(value, _FLAGS), _INT(_C_CONTIGUOUS))
            self._require("!=", flag, _INT(0))
        dtypes = self._field(value, _DTYPE), self._next_expected(), _INT(_EQUAL)
        self._require("==", self.call(_INT, "PyObject_RichCompareBool", *dtypes), _INT(1))
        shape, strides = (
            [builder.load(builder.gep(sizes, [_SIZE(axis)])) for axis in range(kind.ndim)]
            for sizes in (self._field(value, _SHAPE), self._field(value, _STRIDES))
        )
        array = context.make_array(kind)(context, builder)
        data = builder.bitcast(self._field(value, _DATA), array.data.type)
        size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
        context.populate_array(
            array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
        )
        return array._getvalue()

    def _field(self, value: Any, number: int) -> Any:
        fields = self.builder.bitcast(value, ir.LiteralStructType(_FIELDS).as_pointer())
        return self.builder.load(self.builder.gep(fields, [_INT(0), _INT(number)]))

    def _item(self, items: Any, index: int) -> Any:
        return self.call(_OBJECT, "PyTuple_GetItem", items, _SIZE(index))

    def _next_expected(self) -> Any:
        self._compared += 1
        return self._item(self._classes, self._compared - 1)

    def _require(self, comparison: str, left: Any, right: Any) -> None:
        """Or else the arguments are another variant's, which returning the classes says."""
        holds = self.builder.icmp_unsigned(comparison, left, right)
        with self.builder.if_then(self.builder.not_(holds)):
            self.call(ir.VoidType(), "Py_IncRef", self._classes)
            self.builder.ret(self._classes)
