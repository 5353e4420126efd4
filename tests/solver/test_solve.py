import contextlib
import io

import cvxpy as cp
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import lgm
from lgm import devices


def sample(p=8, blocks=1, complex_=False, n=60, seed=0):
    """Coherency of a chain of channels under one common driver."""
    rng = np.random.default_rng(seed)

    def draw(*shape):
        return rng.standard_normal(shape) + (1j * rng.standard_normal(shape) if complex_ else 0)

    x = draw(blocks, p, n)
    x = x + 0.6 * np.roll(x, 1, axis=1) + draw(blocks, p, 1) * draw(blocks, 1, n)
    x /= np.linalg.norm(x, axis=-1, keepdims=True)
    return x @ x.conj().mT


def objective(S, K, L, alpha, beta, diagonal=False, offset=0):
    norms = np.sqrt(np.sum(np.abs(K) ** 2, axis=0))
    smooth = np.einsum("fij,fji->", S, K - L).real - np.linalg.slogdet(K - L + offset)[1].sum()
    return (
        smooth
        + beta * np.einsum("fii->", L).real
        + alpha * (norms.sum() - (0 if diagonal else np.trace(norms)))
    )


def by_cvxpy(S, alpha, beta, diagonal, offset):
    p = S.shape[-1]
    K, L = ([cp.Variable((p, p), hermitian=True) for _ in S] for _ in range(2))
    parts = cp.vstack([cp.vec(part(k), order="F") for k in K for part in (cp.real, cp.imag)])
    cost = alpha * (1 - (not diagonal) * np.eye(p)).ravel() @ cp.norm(parts, 2, axis=0)
    for s, k, low, c in zip(S, K, L, offset, strict=True):
        cost += cp.real(cp.trace(s @ (k - low)) + beta * cp.trace(low)) - cp.log_det(k - low + c)
    cp.Problem(cp.Minimize(cost), [low >> 0 for low in L]).solve(solver="SCS", eps=1e-8)
    return np.array([k.value for k in K]), np.array([low.value for low in L])


@pytest.mark.parametrize(("diagonal", "offset_size"), [(False, 0), (True, 0), (False, 0.3)])
def test_complex_blocks_agree_with_cvxpy(diagonal, offset_size):
    S, offset = sample(6, 3, complex_=True), np.full((3, 6, 6), offset_size)
    ours = lgm.solve(S, 0.2, 0.2, 1e-9, penalize_diagonal=diagonal, offset=offset)
    assert 0 < np.count_nonzero(np.triu(ours.sparse[0], 1)) < 15 and ours.rank.min() > 0
    K, L = by_cvxpy(S, 0.2, 0.2, diagonal, offset)
    assert_allclose(ours.sparse, K, atol=1e-4)
    assert_allclose(ours.low_rank, L, atol=1e-4)


def test_real_input_agrees_with_gglasso():
    from gglasso.solver.single_admm_solver import ADMM_SGL

    S = sample(12)
    with contextlib.redirect_stdout(io.StringIO()):
        peer, _ = ADMM_SGL(S[0], 0.08, np.eye(12), latent=True, mu1=0.3, tol=1e-10, rtol=1e-10, max_iter=5000)
    ours = lgm.solve(S, 0.08, 0.3, 1e-9)
    assert ours.rank[0] > 0 and np.count_nonzero(ours.sparse) > 12
    assert_allclose(ours.sparse[0], peer["Theta"], atol=1e-5)
    assert_allclose(ours.low_rank[0], peer["L"], atol=1e-5)
    assert ((ours.sparse[0] != 0) == (peer["Theta"] != 0)).all()


@pytest.mark.parametrize("complex_", [False, True])
@pytest.mark.parametrize("max_iter", [1, 3, 14])
def test_the_gap_bounds_the_true_distance_even_when_stopped_early(complex_, max_iter):
    S = sample(10, 2, complex_, n=8)
    best = lgm.solve(S, 0.005, 0.05, 1e-9)
    with pytest.warns(lgm.ConvergenceWarning, match="did not reach"):
        early = lgm.solve(S, 0.005, 0.05, max_iter=max_iter)
    values = [objective(S, one.sparse, one.low_rank, 0.005, 0.05) for one in (early, best)]
    assert not early.converged and 0 < (values[0] - values[1]) / 20 <= early.gap
    assert np.linalg.eigvalsh(early.sparse - early.low_rank).min() > 0


@pytest.mark.parametrize("complex_", [False, True])
@pytest.mark.parametrize("tol", [1e-6, 1e-9])
def test_hard_problems_are_certified(complex_, tol):
    S = np.stack([sample(12, 2, complex_, n=n) for n in (6, 200)])[:, None, None]
    alpha = np.array([0.1, 0.001])[:, None]
    solution = lgm.solve(S, alpha, alpha * np.array([1, 4, 1e4, np.inf]), tol)
    assert solution.gap.shape == (2, 2, 4) and solution.gap.max() <= tol
    assert not solution.low_rank[:, :, 2:].any()
    assert np.linalg.eigvalsh(solution.sparse - solution.low_rank).min() > 0
    assert np.linalg.eigvalsh(solution.low_rank).min() > -1e-9


@pytest.mark.parametrize("unit", [1e-12, 1e8])
@pytest.mark.parametrize("alpha", [0.1, 0.002])
def test_the_unit_does_not_matter(unit, alpha):
    S = sample(n=6)
    plain, scaled = (
        lgm.solve(S, alpha, 5 * alpha, 1e-9),
        lgm.solve(unit * S, unit * alpha, unit * 5 * alpha, 1e-9),
    )
    assert scaled.converged
    assert_allclose(unit * scaled.sparse, plain.sparse, rtol=1e-4, atol=1e-4)


def test_closed_forms_at_both_ends_of_alpha():
    S = sample(complex_=True) * 3
    assert_allclose(lgm.solve(S, 10, np.inf, 1e-12).sparse[0], np.eye(8) / 3, atol=1e-5)
    assert_allclose(lgm.solve(S, 0, np.inf, 1e-12).sparse, np.linalg.inv(S), atol=1e-4)


def test_a_result_does_not_depend_on_its_batch_or_on_threads(monkeypatch):
    S = np.stack([sample(seed=seed) for seed in range(6)])
    alpha = np.geomspace(0.002, 0.2, 6)
    monkeypatch.setitem(devices.CHUNK_BYTES, "cpu", 2 * S[0].nbytes)
    torch.set_num_threads(2)
    together = lgm.solve(S, alpha, 0.3)
    assert torch.get_num_threads() == 2
    torch.set_num_threads(1)
    for index in range(6):
        assert_allclose(together[index].sparse, lgm.solve(S[index], alpha[index], 0.3).sparse, atol=1e-5)


def test_tensors_stay_tensors_and_a_lone_matrix_keeps_its_shape():
    solution = lgm.solve(torch.tensor(sample()[0], dtype=torch.float32, requires_grad=True), 0.1, 0.3)
    assert (
        isinstance(solution.sparse, torch.Tensor) and solution.sparse.shape == (8, 8) and solution.converged
    )


@pytest.mark.parametrize(
    ("S", "alpha", "beta", "message"),
    [
        (np.ones((3, 4)), 0.1, 1, "shape"),
        (np.full((2, 2), np.nan), 0.1, 1, "NaN"),
        ([[1, 0.5], [0, 1]], 0.1, 1, "Hermitian"),
        ([[1, 2], [2, 1]], 0.1, 1, "semidefinite"),
        ([[1, 0], [0, 0]], 0.1, 1, "diagonal"),
        (np.eye(2), -1, 1, "alpha"),
        (np.eye(2), 0.1, 0, "beta"),
        (np.eye(2), [0.1, 0.2], [1, 2, 3], "broadcast"),
    ],
)
def test_bad_input_is_named(S, alpha, beta, message):
    with pytest.raises(lgm.InputError, match=message):
        lgm.solve(S, alpha, beta)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_a_missing_gpu_is_named():
    with pytest.raises(lgm.InputError, match="CUDA GPU"):
        lgm.solve(np.eye(2), 0.1, 1, device="cuda")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_the_gpu_agrees_with_the_cpu():
    S, alpha = sample(19, 3, True), np.array([0.1, 0.002])
    cpu, gpu = (lgm.solve(S, alpha, 0.3, 1e-9, device=device) for device in ("cpu", "cuda"))
    assert_allclose(gpu.sparse, cpu.sparse, atol=1e-4)


def test_a_start_changes_the_effort_and_not_the_answer():
    rows = torch.randn((40, 10), generator=torch.Generator().manual_seed(0)).double()
    S = torch.corrcoef(rows.T + rows[:, 0])
    cold = lgm.solve(S, 0.1, 0.3, 1e-8)
    warm = lgm.solve(S, 0.1, 0.3, 1e-8, start=cold.sparse)
    assert warm.converged and warm.n_iter < cold.n_iter
    warm.sparse.sub_(cold.sparse)  # an ordinary tensor
    assert warm.sparse.abs().max() < 1e-5
    assert lgm.solve(S, 0.1, 0.3, start=-torch.eye(10)).converged
