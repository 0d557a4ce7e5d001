import subprocess
import sys
import threading

import numpy as np
import pytest
import torch
from rasters import quadrants, read, write
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from torch import nn

import hsi_processing as hsi
from hsi_processing.learning.cnn.gpu import TorchCnn
from hsi_processing.learning.cnn.layers import forward
from hsi_processing.learning.cnn.layout import Layout
from hsi_processing.pipeline import devices
from hsi_processing.pipeline.models import load_model


def plain_network(cnn):
    """The paper's network in torch's own layers, with our weights."""
    layout = Layout.of(len(cnn.centre))
    network = nn.Sequential(
        nn.Conv1d(1, 20, layout.kernel_size),
        nn.Tanh(),
        nn.MaxPool1d(layout.pool_size),
        nn.Flatten(),
        nn.Linear(20 * layout.n_windows, 100),
        nn.Tanh(),
        nn.Linear(100, cnn.n_outputs),
    )
    for parameter, weights in zip(network.parameters(), cnn.weights, strict=True):
        parameter.data = torch.tensor(weights).view_as(parameter)
    return network


def test_layer_sizes_are_those_of_the_paper():
    assert Layout.of(220) == (24, 5, 39)
    assert Layout.of(103) == (11, 3, 31)


@pytest.mark.parametrize("bands", [2, 4, 30, 200, 500])
def test_trains_on_any_number_of_bands_and_matches_plain_torch(bands):
    image, classes = quadrants(bands=bands, noise=5)
    classes[12:, 12:] = 0
    classes[20:22, 20:24] = 4  # a class of eight pixels
    hsi.train_cnn(
        write("in.tif", image),
        write("l.tif", classes),
        "m.hsimodel",
        epochs=0 if bands < 10 else 15,
    )
    hsi.predict("in.tif", "m.hsimodel", "map.tif", probabilities="p.tif")
    assert (read("map.tif") == quadrants()[1]).mean() > 0.95

    cnn, pixels = load_model("m.hsimodel").classifier, np.float32(image.reshape(-1, bands))
    inputs, plain = torch.tensor((pixels - cnn.centre) * cnn.scale), plain_network(cnn)
    expected = plain(inputs[:, None]).softmax(dim=1).detach()
    np.testing.assert_allclose(read("p.tif").reshape(-1, 4), expected, atol=1e-4)
    in_torch = TorchCnn(cnn.centre, cnn.scale, cnn.weights, device="cpu")
    np.testing.assert_allclose(in_torch.probabilities(pixels), expected, atol=1e-4)

    weights = [torch.tensor(array, requires_grad=True) for array in cnn.weights]
    inputs = torch.randn(inputs.shape, generator=torch.Generator().manual_seed(0))
    ours = torch.autograd.grad(forward(weights, inputs).square().mean(), weights)
    theirs = torch.autograd.grad(plain(inputs[:, None]).square().mean(), list(plain.parameters()))
    for one, other in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(one.ravel(), other.ravel(), atol=2e-3 * float(other.abs().max()))


@pytest.mark.parametrize("recipe", ["tuned", "paper"])
def test_a_seed_fixes_the_model(sample, tmp_path, recipe):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        hsi.train_cnn(*sample, f"{name}.hsimodel", epochs=2, seed=seed, recipe=recipe, device="cpu")
    a, b, c = ((tmp_path / f"{name}.hsimodel").read_bytes() for name in "abc")
    assert a == b != c


def test_the_tuned_recipe_beats_an_svm_on_indian_pines(indian_pines):
    hsi.split_labels(*indian_pines, "train.tif", "test.tif", method="random")
    hsi.train_cnn(indian_pines[0], "train.tif", "m.hsimodel")
    hsi.predict(indian_pines[0], "m.hsimodel", "map.tif")
    accuracy = hsi.accuracy("map.tif", "test.tif").oa
    assert accuracy > 0.92

    cube = read(indian_pines[0])
    train = read("train.tif")
    test = read("test.tif")
    svm = make_pipeline(StandardScaler(), SVC(kernel="rbf", C=100))
    svm.fit(cube[train > 0], train[train > 0])
    assert accuracy > svm.score(cube[test > 0], test[test > 0])


def test_the_papers_recipe_learns_and_stops_early_on_noise():
    image, classes = quadrants(70, bands=6)
    hsi.pca(write("in.tif", image), "pca.tif")
    hsi.train_cnn("pca.tif", write("l.tif", classes), "m.hsimodel", recipe="paper", epochs=25)
    assert (read(hsi.predict("in.tif", "m.hsimodel", "map.tif").output) == classes).mean() > 0.95
    noise = write("noise.tif", np.random.default_rng(0).integers(1, 3, classes.shape, np.uint8))
    assert hsi.train_cnn("pca.tif", noise, "m.hsimodel", recipe="paper").epoch < 200


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_an_absent_gpu_is_named(sample):
    with pytest.raises(hsi.HsiError, match="no cuda device"):
        hsi.train_cnn(*sample, "m.hsimodel", device="cuda")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
def test_a_gpu_agrees_with_the_cpu(sample):
    hsi.train_cnn(*sample, "m.hsimodel", device="cuda")
    for device in ("cpu", "cuda"):
        hsi.predict(sample[0], "m.hsimodel", probabilities=f"{device}.tif", device=device)
    np.testing.assert_allclose(read("cpu.tif"), read("cuda.tif"), atol=1e-3)


def test_a_gpu_that_cannot_compute_is_passed_over(monkeypatch, caplog):
    def has_no_kernels(*_, **__):
        raise RuntimeError("no kernel image is available")

    monkeypatch.setattr(devices, "_may_have_gpu", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", has_no_kernels)
    assert devices.choose_device("auto") == "cpu"
    assert "no kernel image" in caplog.text
    with pytest.raises(hsi.HsiError, match="does not work"):
        devices.choose_device("cuda")


def test_apples_gpu_is_called_from_one_thread(monkeypatch):
    threads = set()
    monkeypatch.setattr(TorchCnn, "_probabilities", lambda *_: threads.add(threading.get_ident()))
    network = TorchCnn(None, None, [], "mps")
    callers = [threading.Thread(target=network.probabilities, args=[None]) for _ in range(4)]
    for caller in callers:
        caller.start()
    for caller in callers:
        caller.join()
    network.probabilities(None)
    assert len(threads) == 1


def test_without_torch_or_dask_only_training_and_clusters_refuse(sample):
    hsi.train_cnn(*sample, "m.hsimodel", epochs=1)
    script = """
import sys
sys.modules["torch"] = sys.modules["distributed"] = None
import hsi_processing as hsi
hsi.predict(sys.argv[1], "m.hsimodel", "map.tif")
for attempt in (
    lambda: hsi.train_cnn(*sys.argv[1:], "n.hsimodel"),
    lambda: hsi.pca(sys.argv[1], scheduler="127.0.0.1:1"),
):
    try:
        attempt()
    except hsi.HsiError as error:
        print(error)
"""
    said = subprocess.run(
        [sys.executable, "-c", script, *sample], capture_output=True, text=True, check=True
    ).stdout
    assert "run hsi:setup with TORCH=cpu" in said
    assert "Dask is not installed" in said
    assert read("map.tif").min() > 0
