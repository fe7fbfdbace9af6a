"""Messages between the tests and the agent in the test machine: pickles, each after its length."""

import io
import pickle


def send(stream, message, handle_of):
    """`handle_of` gives a number for an object that stays on the machine's side, else None."""
    packed = io.BytesIO()
    pickler = pickle.Pickler(packed)
    pickler.persistent_id = handle_of
    pickler.dump(message)
    stream.write(packed.tell().to_bytes(4) + packed.getvalue())
    stream.flush()


def receive(stream, object_of):
    length = int.from_bytes(stream.read(4))
    unpickler = pickle.Unpickler(io.BytesIO(stream.read(length)))
    unpickler.persistent_load = object_of
    return unpickler.load()
