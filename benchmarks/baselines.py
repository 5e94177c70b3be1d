"""Other graph kernels."""

from functools import partial

import grakel

import numbakern as nk
from benchmarks.measure import at_most, check, dataset, faster, race, timed
from benchmarks.peers import for_grakel, yardstick


def main() -> None:
    graphs = dataset("graphs/NCI1.zip")[0]
    converted = for_grakel(graphs)
    wl = [
        partial(nk.WeisfeilerLehmanKernel(5, similarity=s).gram, graphs)
        for s in ("dot", "intersection", "minmax")
    ]
    check(wl[0](), yardstick(converted))
    W, dot, assignment, minmax = race(partial(yardstick, converted), *wl)
    faster("NCI1, WL, height 5", dot, "GraKeL", W, 30, goal=70)
    at_most("WL optimal assignment", assignment, "our dot product", dot, 4)
    at_most("WL with min-max", minmax, "our dot product", dot, 4)

    ours = partial(nk.ShortestPathKernel().gram, graphs)
    peer, expected = timed(lambda: grakel.ShortestPath(normalize=True).fit_transform(converted))
    check(ours(), expected)
    faster("NCI1, shortest path", race(ours)[0], "GraKeL", peer, 50, goal=120)

    # GraKeL's NSPDK depends on vertex numbers, so ours is checked against its own features.
    kernel, theirs = nk.NSPDKernel(3, 4), grakel.NeighborhoodSubgraphPairwiseDistance(r=3, d=4)
    F = nk.FeatureVectorizer(kernel).fit_transform(graphs)
    check(kernel.gram(graphs)[::20], (F[::20] @ F.T).toarray())
    peer = timed(lambda: theirs.fit_transform(converted))[0]
    faster(
        "NCI1, NSPDK, radius 3, distance 4",
        race(partial(kernel.gram, graphs))[0],
        "GraKeL",
        peer,
        60,
        goal=150,
    )
