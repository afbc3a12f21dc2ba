"""A backend for mido, with a synthesiser and a keyboard that are only lists."""

from mido.ports import BaseInput, BaseOutput

outputs, sent = ["FluidSynth 1"], []


def get_devices(**_):
    named = [(name, False) for name in outputs] + [("Keystation 0", True)]
    return [{"name": name, "is_input": is_in, "is_output": not is_in} for name, is_in in named]


class Input(BaseInput):
    pass


class Output(BaseOutput):
    def _send(self, message):
        sent.append(message)
