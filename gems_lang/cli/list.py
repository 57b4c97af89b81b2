"""`gems list`: the bundled experiments, or one experiment's settings and operators."""

from __future__ import annotations

from gems_lang.cli import options
from gems_lang.cli.call import Call
from gems_lang.experiments.describing import describe, describe_operators, outline
from gems_lang.experiments.loading.layers import bundled_names
from gems_lang.experiments.loading.load import experiment as load_experiment
from gems_lang.plumbing.formatting import aligned


def command(
    call: Call,
    as_json: options.JsonOption = False,
) -> None:
    """List the bundled experiments; with -e, one's settings and operators."""
    if call.choice.named:
        chosen = call.choice.load()
        if as_json:
            return options.print_json(outline(chosen))
        settings = f"Settings: {', '.join(chosen.settings)}"
        return print(describe(chosen), settings, describe_operators(chosen), sep="\n\n")
    bundled = [load_experiment(name) for name in bundled_names()]
    if as_json:
        return options.print_json([outline(one) for one in bundled])
    print("\n".join(aligned([(one.name, one.description) for one in bundled], indent="")))
    return options.say("For settings and operators: gems list -e NAME. For your own: gems new FILE")
