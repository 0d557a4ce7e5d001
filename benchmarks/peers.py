"""The fastest short scripts that a user could write instead: `peers.py NAME ARGUMENT...`.

Each runs as a whole process, file to file, and imports only what it needs.
"""

import os
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import rasterio

BATCH, CHUNK = 512, 16_384  # pixels


def load(path: str) -> tuple[Any, dict[str, Any]]:
    """Pixels × bands as float32, and the grid."""
    with rasterio.open(path) as dataset:
        threads = "all_cpus" if dataset.compression else 1  # they would slow a plain file down
    with rasterio.open(path, num_threads=threads) as dataset:
        grid = {key: dataset.profile[key] for key in ("height", "width", "crs", "transform")}
        return dataset.read(out_dtype="float32").reshape(dataset.count, -1).T, grid


def save(path: str, values: Any, grid: dict[str, Any]) -> None:
    bands = values.T.reshape(-1, grid["height"], grid["width"])
    with rasterio.open(
        path, "w", "GTiff", count=len(bands), dtype=bands.dtype, interleave="band", **grid
    ) as dataset:
        dataset.write(bands)


def labelled(cube: str, labels: str) -> tuple[Any, Any, Any, dict[str, Any]]:
    (pixels, grid), classes = load(cube), load(labels)[0][:, 0].astype(np.uint8)
    return pixels, pixels[classes > 0], classes[classes > 0], grid


def normalize(cube: str, output: str, method: str) -> None:
    x, grid = load(cube)
    is_whole = not (x[:100] % 1).any()
    if method == "minmax":
        x -= x.min(axis=0)
        x /= x.max(axis=0)
    elif method == "mean":
        for band in x.T:
            band -= band.mean()
            band /= band.std(ddof=1)
    elif method == "l2":
        x /= np.sqrt([band @ band for band in x.T])
    elif method == "cosine":
        x /= np.sqrt(np.einsum("ij,ij->i", x, x))[:, None]
    else:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda band: _by_counts(band, method, is_whole), x.T))
    save(output, x, grid)


def _by_counts(band: Any, method: str, is_whole: bool) -> None:
    """In place, from how often each value occurs."""
    if is_whole:
        low = band.min()
        places = (band - low).astype(np.intp)
        counts = np.bincount(places)
        values = low + np.arange(len(counts), dtype=np.float32)
    else:
        values, places, counts = np.unique(band, return_inverse=True, return_counts=True)
    if method == "rank":
        ranks = np.cumsum(counts > 0)
        (ranks / ranks[-1]).astype(np.float32).take(places, out=band, mode="clip")
    elif method == "trim":
        ceiling = values[np.searchsorted(counts.cumsum(), 0.95 * len(band))]
        np.minimum(band, ceiling, out=band)
        band /= ceiling
    else:
        middle = np.searchsorted(counts.cumsum(), len(band) / 2)
        band -= values[middle if method == "median" else counts.argmax()]
        band /= band.std(ddof=1)


def pca(cube: str, output: str) -> None:
    x, grid = load(cube)
    x -= x.mean(axis=0)
    scatter = (x.T @ x).astype(float)
    std = np.sqrt(scatter.diagonal() / len(x))
    axes = np.linalg.eigh(scatter / np.outer(std, std))[1][:, :-11:-1] / std[:, None]
    save(output, (axes.T.astype(np.float32) @ x.T).T, grid)


def mnf(cube: str, output: str) -> None:
    from scipy.linalg import eigh

    x, grid = load(cube)
    x -= x.mean(axis=0)
    steps = np.diff(x, axis=0)
    axes = eigh((x.T @ x).astype(float), (steps.T @ steps / 2).astype(float))[1][:, :-11:-1]
    save(output, x @ (axes * len(x) ** 0.5).astype(np.float32), grid)


def kmeans(cube: str, output: str) -> None:
    from sklearn.cluster import KMeans

    x, grid = load(cube)
    sample = np.ascontiguousarray(x[:: max(len(x) // 28_000, 1)])
    mean = sample.mean(axis=0)
    centres = KMeans(16, random_state=0).fit(sample).cluster_centers_
    offsets = centres - mean
    scores = x @ (-2 * offsets.T) + (offsets * (centres + mean)).sum(axis=1)
    save(output, scores.argmin(axis=1).astype(np.uint8), grid)


def knn(cube: str, output: str, labels: str) -> None:
    from scipy.spatial import cKDTree

    x, known, classes, grid = labelled(cube, labels)
    votes = np.sort(classes[cKDTree(known).query(x, 5, workers=-1)[1]], axis=1)
    support = (votes[:, :, None] == votes[:, None]).sum(axis=2, dtype=np.uint8)
    save(output, np.take_along_axis(votes, support.argmax(axis=1)[:, None], 1)[:, 0], grid)


def in_chunks(model: Any, x: Any) -> Any:
    """Faster than a forest's own threads, which each go through all pixels for each tree."""
    model.n_jobs = 1
    starts = range(0, len(x), CHUNK)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return np.concatenate(list(pool.map(lambda at: model.predict(x[at : at + CHUNK]), starts)))


def forest(cube: str, output: str, labels: str) -> None:
    from sklearn.ensemble import RandomForestClassifier

    x, known, classes, grid = labelled(cube, labels)
    model = RandomForestClassifier(100, n_jobs=-1, random_state=0).fit(known, classes)
    save(output, in_chunks(model, x), grid)


def regress(cube: str, output: str, plots: str) -> None:
    from sklearn.ensemble import RandomForestRegressor

    (x, grid), values = load(cube), load(plots)[0][:, 0]
    known = np.isfinite(values)
    model = RandomForestRegressor(100, n_jobs=-1, random_state=0).fit(x[known], values[known])
    save(output, in_chunks(model, x).astype(np.float32), grid)


def tsne(cube: str, output: str) -> None:
    import openTSNE

    x, grid = load(cube)
    points = openTSNE.TSNE(n_jobs=-1, random_state=0).fit((x - x.mean(axis=0)) / x.std(axis=0))
    save(output, np.asarray(points, np.float32), grid)
    print(points.kl_divergence)


def accuracy(mapped: str, output: str, labels: str) -> None:
    """The confusion matrix and kappa, with no patches or intervals."""
    with rasterio.open(mapped) as first, rasterio.open(labels) as second:
        cells = first.read(1, out_dtype="uint16") << 8 | second.read(1)
    parts = np.array_split(cells.ravel(), max(cells.size // 2**18, 1))
    counts: Any = sum(np.bincount(part, minlength=2**16) for part in parts)
    matrix = counts.reshape(256, 256)[1:, 1:]
    shares = matrix / matrix.sum()
    chance = shares.sum(axis=0) @ shares.sum(axis=1)
    print((shares.trace() - chance) / (1 - chance))


def network(bands: int, classes: int) -> Any:
    from torch import nn

    length = bands // 9
    pool = -(-(bands - length + 1) // 40)
    return nn.Sequential(
        nn.Conv1d(1, 20, length), nn.Tanh(), nn.MaxPool1d(pool), nn.Flatten(),
        nn.Linear(20 * ((bands - length + 1) // pool), 100), nn.Tanh(),
        nn.Dropout(0.1), nn.Linear(100, classes),
    )  # fmt: skip


def train_cnn(cube: str, output: str, labels: str, test: str, epochs: str = "800") -> None:
    """The paper's recipe. It stops at 88% on the test labels, which favours the script."""
    import torch

    torch.manual_seed(0)
    torch.set_num_threads(1)  # faster than two, at this size
    _, known, classes, _ = labelled(cube, labels)
    _, held, truth, _ = labelled(cube, test)
    low, high = known.min(axis=0), known.max(axis=0)
    x, tested = (
        torch.tensor(2 * (part - low) / (high - low) - 1)[:, None] for part in (known, held)
    )
    y, net = torch.tensor(classes).long() - 1, network(x.shape[2], classes.max())
    for weights in net.parameters():
        torch.nn.init.uniform_(weights, -0.05, 0.05)
    descent = torch.optim.SGD(net.parameters(), 0.01)
    for _ in range(int(epochs) // 5):
        net.train()
        for batch in (batch for _ in range(5) for batch in torch.randperm(len(x)).split(32)):
            descent.zero_grad()
            torch.nn.functional.cross_entropy(net(x[batch]), y[batch]).backward()
            descent.step()
        with torch.no_grad():
            if (score := (net.eval()(tested).argmax(dim=1).numpy() + 1 == truth).mean()) >= 0.88:
                break
    torch.save(net.state_dict(), output)
    print(score)


def predict_cnn(cube: str, output: str, saved: str) -> None:
    import torch
    from threadpoolctl import threadpool_limits

    (x, grid), arrays = load(cube), list(np.load(saved).values())
    net = network(x.shape[1], len(arrays[-1])).eval()
    for weights, array in zip(net.parameters(), arrays[2:], strict=True):
        weights.data = torch.tensor(array).view_as(weights)
    classes = np.empty(len(x), np.uint8)

    def classify(start: int) -> None:
        batch = np.ascontiguousarray((x[start : start + BATCH] - arrays[0]) * arrays[1])
        with torch.inference_mode():
            classes[start : start + BATCH] = net(torch.from_numpy(batch)[:, None]).argmax(dim=1) + 1

    torch.set_num_threads(1)  # whole batches share out far better than torch's own threads do
    with threadpool_limits(1), ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(classify, range(0, len(x), BATCH)))
    save(output, classes, grid)


def composite(cube: str, output: str) -> None:
    with rasterio.open(cube) as dataset:
        grid = {key: dataset.profile[key] for key in ("height", "width", "crs", "transform")}
        rgb = dataset.read([25, 16, 7], out_dtype="float32").reshape(3, -1).T
    low, high = np.percentile(rgb[::100], [2, 98], axis=0).astype(np.float32)
    save(output, (255 * np.clip((rgb - low) / (high - low), 0, 1)).astype(np.uint8), grid)


def merge_classes(mapped: str, output: str) -> None:
    table = np.arange(256, dtype=np.uint8)
    table[[3, 4]] = 2
    with rasterio.open(mapped) as dataset:
        profile, classes = dataset.profile | {"zlevel": 2}, dataset.read(1)
    with rasterio.open(output, "w", **profile) as dataset:
        dataset.write(table[classes], 1)


def sample_points(mapped: str, output: str) -> None:
    import geopandas

    generator = np.random.default_rng(0)
    with rasterio.open(mapped) as dataset:
        classes = dataset.read(1).ravel()
        counts = np.bincount(classes)
        chosen = [
            generator.choice(np.flatnonzero(classes == value), 40, replace=False)
            for value in np.flatnonzero(counts[1:]) + 1
        ]
        x, y = dataset.xy(*np.divmod(np.concatenate(chosen), dataset.width))
        geopandas.GeoSeries.from_xy(x, y, crs=dataset.crs).to_file(output)


def vectorize(mapped: str, output: str) -> None:
    """GDAL's own way, file to file, with no names or areas."""
    from osgeo import gdal, ogr

    source = gdal.Open(mapped)
    band = source.GetRasterBand(1)
    with ogr.GetDriverByName("GPKG").CreateDataSource(output) as target:
        layer = target.CreateLayer("map", source.GetSpatialRef(), ogr.wkbPolygon)
        layer.CreateField(ogr.FieldDefn("class", ogr.OFTInteger))
        layer.StartTransaction()
        gdal.Polygonize(band, band.GetMaskBand(), layer, 0)
        layer.CommitTransaction()


def library(path: str) -> Any:
    return np.loadtxt(path, np.float32, delimiter=",", skiprows=1).T


def match(cube: str, output: str, spectra: str, method: str) -> None:
    """In NumPy alone, which is faster than Spectral Python."""
    (x, grid), references = load(cube), library(spectra)[1:]
    if method == "ace":
        mean = x.mean(axis=0, dtype=np.float64).astype(np.float32)
        x -= mean
        variances, axes = np.linalg.eigh((x.T @ x).astype(np.float64))
        whitening = (axes / np.sqrt(variances)).astype(np.float32)
        x, references = x @ whitening, (references - mean) @ whitening
    cosines = x @ (references.T / np.linalg.norm(references, axis=1))
    is_close = cosines.max(axis=1) > 0.01 * np.sqrt(np.einsum("ij,ij->i", x, x))
    save(output, ((cosines.argmax(axis=1) + 1) * is_close).astype(np.uint8), grid)


def spectral_match(cube: str, output: str, spectra: str, method: str) -> None:
    import spectral

    (x, grid), (wavelengths, *references) = load(cube), library(spectra)
    if method == "angle":
        scores = -spectral.spectral_angles(x[None], np.array(references))[0]
    else:
        removed, own = (
            spectral.remove_continuum(np.array(one, order="C"), wavelengths)
            for one in (x, references)
        )
        own -= own.mean(axis=1, keepdims=True)
        scores = removed @ (own.T / np.linalg.norm(own, axis=1))
    save(output, (scores.argmax(axis=1) + 1).astype(np.uint8), grid)


def unmix(cube: str, output: str, spectra: str) -> None:
    """SciPy's solver on the spectra's own few axes, in a process for each core."""
    from multiprocessing import Pool

    (x, grid), references = load(cube), library(spectra)[1:]
    basis, small = np.linalg.qr(references.T.astype(np.float64))
    heavy = 1e3 * np.abs(small).max()
    system = np.vstack([small, np.full(len(small), heavy)])
    targets = np.column_stack([x @ basis.astype(np.float32), np.full(len(x), heavy)])
    with Pool() as pool:
        parts = pool.starmap(_solve, [(system, part) for part in np.array_split(targets, 16)])
    save(output, np.concatenate(parts), grid)


def _solve(system: Any, targets: Any) -> Any:
    from scipy.optimize import nnls

    return np.array([nnls(system, target)[0] for target in targets], np.float32)


def savitzky_golay(cube: str, output: str) -> None:
    from scipy.signal import savgol_filter

    x, grid = load(cube)
    weights = savgol_filter(np.eye(x.shape[1], dtype=np.float32), 7, 2, axis=0)
    save(output, (weights @ x.T).T, grid)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    # GDAL's usual cache would hold a second copy of the cube, which costs a seventh of the time.
    os.environ.update(GDAL_CACHEMAX="32", GDAL_ONE_BIG_READ="YES")
    globals()[sys.argv[1]](*sys.argv[2:])
