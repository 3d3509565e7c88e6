"""Probes for AWS. botocore is imported only when one of them is used."""
