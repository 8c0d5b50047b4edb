"""The network's sparse products. A GPU does them densely, and a CPU skips the zeros."""

from typing import Any

import torch
from torch import Tensor

from meeplezoo.envs.kit.layout import Array
from meeplezoo.training.selfplay import kernels
from meeplezoo.training.selfplay.decisions import Nonzeros


def skips_zeros(tensor: Tensor) -> bool:
    return tensor.is_cpu


def sparse_product(sparse: Nonzeros, count: int, matrix: Tensor) -> Tensor:
    """`sparse @ matrix`, where `sparse` has `count` rows."""
    if skips_zeros(matrix):
        return _SparseProduct.apply(sparse, count, matrix)  # type: ignore[no-any-return, no-untyped-call]
    dense = matrix.new_zeros(count, len(matrix))
    return dense.index_put_((sparse.rows, sparse.columns), sparse.values) @ matrix


def entries_of_product(left: Tensor, right: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """`(left @ right.T)[rows, columns]`."""
    if skips_zeros(left):
        return _Entries.apply(left, right, rows, columns)  # type: ignore[no-any-return, no-untyped-call]
    return (left @ right.T)[rows, columns]


def _array(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().numpy()


def _product(rows: Tensor, columns: Tensor, values: Tensor, count: int, matrix: Tensor) -> Tensor:
    out = matrix.new_zeros(count, matrix.shape[1])
    kernels.add_products()(*map(_array, (out, rows, matrix, columns, values)))
    return out


class _SparseProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, sparse: Nonzeros, count: int, matrix: Tensor) -> Tensor:
        context.sparse, context.columns = sparse, len(matrix)
        return _product(*sparse, count, matrix)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        rows, columns, values = context.sparse
        return None, None, _product(columns, rows, values, context.columns, gradient)


class _Entries(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, left: Tensor, right: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
        context.save_for_backward(left, right, rows, columns)
        return torch.from_numpy(kernels.dots()(*map(_array, (left, rows, right, columns))))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        left, right, rows, columns = context.saved_tensors
        of_left = _product(rows, columns, gradient, len(left), right)
        return of_left, _product(columns, rows, gradient, len(right), left), None, None
