"""Only projects that have not been upgraded import this module. It tells them so."""

from causal_phantom.core.errors import OutdatedProjectError

raise OutdatedProjectError
