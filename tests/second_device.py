"""A stand-in for a GPU. Its tensors lie on the CPU, say that they lie on `cuda`, and refuse what
CUDA's would: to meet a CPU tensor, or to become a NumPy array."""

from contextlib import contextmanager
from unittest import mock

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

#: These take indices from the CPU.
_INDEXING = {"__getitem__", "__setitem__"}
#: These copy between devices, or only compare their arguments' kinds.
_ANY_DEVICES = {"copy_", "__set__", "_has_compatible_shallow_copy_type"}


def _tensors(values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, Tensor)]


def _is_there(tensor):
    """The mark is on the storage, which views share and `parameter.data = ...` replaces."""
    return not tensor.is_mkldnn and hasattr(tensor.untyped_storage(), "on_second_device")


def _placed(result):
    for tensor in _tensors(result):
        tensor.untyped_storage().on_second_device = True
    return result


def _moved(tensor, *arguments, copy=False, **options):
    device, dtype, *_ = torch._C._nn._parse_to(*arguments, **options)
    there = _is_there(tensor) if device is None else device.type == "cuda"
    if arguments and isinstance(arguments[0], Tensor):
        there = _is_there(arguments[0])
    result = tensor.to(dtype or tensor.dtype, copy=copy or there != _is_there(tensor))
    return _placed(result) if there else result


class _SecondDevice(TorchFunctionMode):
    def __torch_function__(self, function, types, arguments=(), options=None):
        options = dict(options or {})
        name = function.__self__.__name__ if function.__name__ == "__get__" else function.__name__
        if name == "_parse_to":
            return function(*arguments, **options)
        if name == "to":
            return _moved(*arguments, **options)
        if name == "cpu":
            return _moved(*arguments, "cpu")
        if device := options.get("device"):
            if torch.device(device).type != "cuda":
                return function(*arguments, **options)
            return _placed(function(*arguments, **options | {"device": "cpu"}).clone())
        tensors = _tensors([arguments, options])
        if name in _ANY_DEVICES or not any(map(_is_there, tensors)):
            return function(*arguments, **options)
        if name in (answers := {"device": torch.device("cuda"), "is_cuda": True, "is_cpu": False}):
            return answers[name]
        if name in ("numpy", "__array__") and not options.get("force"):
            raise TypeError("can't convert a tensor of the second device to NumPy")
        if name in _INDEXING:
            mixes = not _is_there(arguments[0]) or _holds_cpu_data(arguments[2:])
        else:
            mixes = _holds_cpu_data(tensors)
        if mixes:
            raise RuntimeError(f"{name} expected all tensors to be on the same device")
        return _placed(function(*arguments, **options))


def _holds_cpu_data(values):
    """CUDA takes a CPU tensor of no dimensions as a number."""
    return any(tensor.dim() and not _is_there(tensor) for tensor in _tensors(values))


@contextmanager
def second_device():
    # Its random numbers come from the CPU's generator.
    generator = dict.fromkeys(("current_device", "get_rng_state", "set_rng_state"), mock.DEFAULT)
    no_cudnn = mock.patch.object(torch.backends.cudnn, "is_acceptable", lambda _: False)
    with mock.patch.multiple(torch.cuda, **generator), no_cudnn, _SecondDevice():
        yield "cuda"
