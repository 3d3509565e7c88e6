"""Probes for Azure. Its SDKs are imported only when one of them looks."""
