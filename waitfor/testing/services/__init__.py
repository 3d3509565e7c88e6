"""The services of the fake cloud. Each models only what a race or a probe needs."""
