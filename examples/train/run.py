"""Trains the models, two at a time, writes a picture of each, and prints their scores."""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import torch
from matplotlib.figure import Figure

import samples
import views
from loop import Model, Scores, train
from models import (
    autoencoders,
    conditional,
    factorization,
    graphon,
    ot_gan,
    sinkhorn,
    sliced,
    unaligned,
    wgan,
)

GENERATIVE: dict[str, Callable[[samples.Data], Model]] = {
    "wgan": wgan.Wgan,
    "wgan_gp": wgan.WganGp,
    "sinkhorn": sinkhorn.Sinkhorn,
    "sinkhorn_adversarial": sinkhorn.AdversarialSinkhorn,
    "ot_gan": ot_gan.OtGan,
    "conditional": conditional.Conditional,
    "sliced": sliced.Sliced,
    "max_sliced": sliced.MaxSliced,
    "amortized_max_sliced": sliced.AmortizedMaxSliced,
    "wae": autoencoders.Wae,
    "swae": autoencoders.Swae,
    "rae": autoencoders.Rae,
    "hcp_ae": autoencoders.HcpAe,
}
ON_VIEWS = {"sliced_cca": unaligned.SlicedCca, "gw_multimodal": unaligned.GwMultimodal}
ON_GRAPHS = {"factorization": factorization.Factorization, "graphon": graphon.GraphonAutoencoder}
# A model's name, and its data's.
Job = tuple[str, str]


def all_jobs(has_data: bool) -> list[Job]:
    return [
        *((name, "mfeat" if has_data else "blobs") for name in ON_VIEWS),
        *((name, "communities") for name in ON_GRAPHS),
        *((name, data) for data in ("ring", "digits")[: 1 + has_data] for name in GENERATIVE),
    ]


def build(job: Job, seed: int = 0) -> Model:
    name, data = job
    folder = Path(os.environ.get("KANTOR_DATA", ""))
    torch.manual_seed(seed)
    if name in GENERATIVE:
        return GENERATIVE[name](samples.ring() if data == "ring" else samples.digits(folder))
    if name in ON_VIEWS:
        return ON_VIEWS[name](views.blobs() if data == "blobs" else views.mfeat(folder, seed))
    return ON_GRAPHS[name]()


def run(output: Path, seed: int, job: Job) -> list[Scores]:
    """The scores before and after, and for a generative model those of real samples."""
    torch.set_num_threads(1)
    model, title, begun = build(job, seed), " on ".join(job), time.perf_counter()
    with torch.no_grad():
        scores = [model.scores()]
    train(model, model.steps, lambda news: print(f"{title}: {news}", flush=True))
    with torch.no_grad():
        scores.append(model.scores())
        figure = Figure((4, 4), layout="constrained")
        figure.suptitle(title)
        model.draw(figure)
        figure.savefig(output / f"{'_'.join(job)}.png")
        if isinstance(model, samples.Generative):
            scores.append(model.data.scores(model.data.known[: len(model.data.held_out)]))
    print(f"{title}: done in {time.perf_counter() - begun:.0f} s", flush=True)
    return scores


def main() -> None:
    if not (has_data := bool(os.environ.get("KANTOR_DATA"))):
        print("Skipped the digits, and took blobs for mfeat: KANTOR_DATA is not set.")
    jobs = all_jobs(has_data)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="of models or of data; all by default")
    parser.add_argument("--output", type=Path, default=Path("build/trained"))
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    known = {name for job in jobs for name in job}
    if unknown := set(given.names) - known:
        parser.error(f"there is no {', '.join(unknown)}, only {', '.join(sorted(known))}")
    jobs = [job for job in jobs if set(job) & set(given.names or job)]
    given.output.mkdir(parents=True, exist_ok=True)
    with get_context("spawn").Pool(2) as pool:
        found = pool.map(partial(run, given.output, given.seed), jobs, chunksize=1)
    lines = ["| model | data | score | before | after | real samples |", "| --- " * 6 + "|"]
    for job, scores in zip(jobs, found, strict=True):
        for name in scores[0]:
            cells = [f"{each[name]:.3g}" if name in each else "" for each in (*scores, {})]
            lines.append(f"| {' | '.join([*job, name, *cells[:3]])} |")
    (given.output / "scores.md").write_text("\n".join(lines) + "\n")
    print(*lines, f"The pictures and this table are in {given.output}.", sep="\n")


if __name__ == "__main__":
    main()
