"""From a question to the queries that fit it.

`matching` finds what each word stands for, `conditions` and `ranges` make conditions of some of them, and
`reading` puts all together as a `Computation`. `candidates` writes the plain queries that fit it, and
`checking` tests a query that a model wrote against it.
"""
