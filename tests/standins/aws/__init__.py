"""AWS on loopback, for the real SDK: as strict as the documentation about what moto lets pass.

It pages everything, keeps metrics only at the resolutions and dimensions that CloudWatch would, and lets
through only what the shipped IAM policy allows.
"""

from tests.standins.aws.account import ACCOUNT, GIB, REGION
from tests.standins.aws.endpoint import ALLOWED, Aws

__all__ = ["ACCOUNT", "ALLOWED", "GIB", "REGION", "Aws"]
