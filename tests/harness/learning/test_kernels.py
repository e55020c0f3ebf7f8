import pytest
import torch
from torch.nn.functional import linear

from harness.learning.kernels import onednn_products, repeatable_cuda


def operators_of(work):
    with torch.profiler.profile() as profile:
        work()
    return " ".join(event.name for event in profile.events())


@pytest.mark.parametrize("sizes", [(300, 64, 900), (900, 300, 64), (64, 900, 300), (3, 4, 5)])
@pytest.mark.parametrize("has_bias", [True, False])
def test_onednn_gives_the_products_and_gradients_of_float64(sizes, has_bias):
    torch.manual_seed(0)
    rows, inputs, outputs = sizes
    tensors = [torch.randn(rows, inputs), torch.randn(outputs, inputs), torch.randn(outputs)]

    def results(dtype):
        arguments = [tensor.to(dtype).requires_grad_() for tensor in tensors[: 2 + has_bias]]
        product = linear(*arguments)
        return [product, *torch.autograd.grad((product / 30).sin().sum(), arguments)]

    with onednn_products():
        found = results(torch.float32)
    expected = results(torch.float64)
    torch.testing.assert_close(found, expected, check_dtype=False, atol=1e-3, rtol=1e-4)


@pytest.mark.skipif(not torch.backends.mkl.is_available(), reason="only MKL is replaced")
def test_onednn_takes_the_products_only_within_the_block():
    square = torch.ones(200, 200)
    with onednn_products():
        assert "mkldnn" in operators_of(lambda: square @ square)
    assert "mkldnn" not in operators_of(lambda: square @ square)


def test_cuda_is_made_repeatable_only_within_the_block():
    def settings():
        cudnn = torch.backends.cudnn
        is_fixed = torch.are_deterministic_algorithms_enabled()
        return is_fixed, cudnn.conv.fp32_precision, cudnn.rnn.fp32_precision

    before = settings()
    with repeatable_cuda():
        assert settings() == (True, "ieee", "ieee") != before
    assert settings() == before
