/** For the command and the library alike. */
export const SIMULATION_DEFAULTS = { volumes: 100, seed: 1, faultShare: 0.2 } as const;
