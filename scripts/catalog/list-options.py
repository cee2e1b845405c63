"""Prints, as JSON, the options of the oslo-config-generator namespaces given as arguments.

It reads the generator's entry points itself, so a namespace that does not exist is an error, and former names that
are declared with a dash are kept.
"""

import json
import sys
from importlib.metadata import entry_points

points = entry_points(group="oslo.config.opts")
options = []
for namespace in sys.argv[1:]:
    for group, opts in points[namespace].load()():
        section = getattr(group, "name", group) or "DEFAULT"
        for opt in opts:
            former = [{"section": old.group or section, "name": old.name or opt.dest} for old in opt.deprecated_opts]
            options.append(
                {"section": section, "name": opt.dest, "forRemoval": bool(opt.deprecated_for_removal), "former": former}
            )
json.dump(options, sys.stdout)
