export const SWAP_SURVIVORS = {};
