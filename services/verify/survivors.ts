// The mutants that break no run, each with the reason. `verify --mutants` fails on any other.
export const SURVIVORS: Readonly<Record<string, string>> = {};
