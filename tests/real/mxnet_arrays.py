"""MXNet arrays, of which every other one is dropped."""

import numpy
from protocol import checkpoint, tell


def main():
    numpy.bool = bool  # MXNet uses this alias, which NumPy 1.24 removed
    import mxnet

    checkpoint("ready")
    arrays = [mxnet.nd.ones((rows, 1000)) for rows in range(200, 300)]
    mxnet.nd.waitall()
    del arrays[::2]
    mxnet.nd.waitall()  # the engine's threads do the freeing
    tell("in-use", sum(4 * array.size for array in arrays))
    checkpoint("done")


main()
