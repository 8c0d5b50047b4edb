"""The network's costly products: in plain torch on a GPU, and by our kernels on a CPU."""

from typing import Any

import torch
from torch import Tensor

from meeplezoo.envs.kit.layout import Array
from meeplezoo.training.selfplay import kernels
from meeplezoo.training.selfplay.decisions import Nonzeros, Rows


def has_kernels(tensor: Tensor) -> bool:
    return tensor.is_cpu


def sparse_product(sparse: Nonzeros, count: int, matrix: Tensor) -> Tensor:
    """`sparse @ matrix`, where `sparse` has `count` rows."""
    if has_kernels(matrix):
        return _SparseProduct.apply(sparse, count, matrix)  # type: ignore[no-any-return, no-untyped-call]
    dense = matrix.new_zeros(count, len(matrix))
    return dense.index_put_((sparse.rows, sparse.columns), sparse.values) @ matrix


def entries_of_product(left: Tensor, right: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """`(left @ right.T)[rows, columns]`."""
    if has_kernels(left):
        return _Entries.apply(left, right, rows, columns)  # type: ignore[no-any-return, no-untyped-call]
    return (left @ right.T)[rows, columns]


def row_scores(rows: Rows, context: Tensor, entry: Tensor, last: Tensor) -> Tensor:
    """`relu(context[rows.owners] + rows.features @ entry) @ last[0]`."""
    if has_kernels(context):
        return _Scores.apply(context, rows.owners, rows.features, entry, last)  # type: ignore[no-any-return, no-untyped-call]
    return context[rows.owners].addmm(rows.features, entry).relu() @ last[0]


def _array(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().numpy()


def _product(rows: Tensor, columns: Tensor, values: Tensor, count: int, matrix: Tensor) -> Tensor:
    out = matrix.new_zeros(count, matrix.shape[1])
    kernels.add_products(out.shape[1])(*map(_array, (out, rows, matrix, columns, values)))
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
        dots = kernels.dots(left.shape[1])
        return torch.from_numpy(dots(*map(_array, (left, rows, right, columns))))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        left, right, rows, columns = context.saved_tensors
        of_left = _product(rows, columns, gradient, len(left), right)
        return of_left, _product(columns, rows, gradient, len(right), left), None, None


class _Scores(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *inputs: Tensor) -> Tensor:
        context.inputs, context.width = [_array(one) for one in inputs], inputs[0].shape[1]
        return torch.from_numpy(kernels.score_rows(context.width)(*context.inputs))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        out = [gradient.new_zeros(context.inputs[index].shape) for index in (0, 3, 4)]
        add = kernels.add_score_gradients(context.width)
        add(*context.inputs, _array(gradient), tuple(map(_array, out)))
        return out[0], None, None, *out[1:]
