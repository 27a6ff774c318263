"""dosa.yaml: the servers that Dosa knows, and who may ask about them."""

from dosa_bot.inventory.address import Address, Engine
from dosa_bot.inventory.entries import AwsEntry, Inventory, McpServerEntry, Server
from dosa_bot.inventory.loading import load_inventory, parse_inventory

__all__ = [
    "Address",
    "AwsEntry",
    "Engine",
    "Inventory",
    "McpServerEntry",
    "Server",
    "load_inventory",
    "parse_inventory",
]
