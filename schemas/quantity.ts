const QUANTITY = /^\+?((?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)(?:([KMGTPE])i|([mkMGTPE]))?$/;

/** The bytes in a Kubernetes quantity such as `10Gi`, `1.5G` or `1e9`, rounded up. */
export function quantityBytes(quantity: string | number | null | undefined): number | undefined {
  if (quantity === null || quantity === undefined) return undefined;
  const [, amount, binary, decimal] = QUANTITY.exec(String(quantity)) ?? [];
  let bytes = Number(amount);
  if (binary) bytes *= 1024 ** ('KMGTPE'.indexOf(binary) + 1);
  else if (decimal === 'm') bytes /= 1000;
  else if (decimal) bytes = Math.round(bytes * 1000 ** ('kMGTPE'.indexOf(decimal) + 1));
  return Number.isFinite(bytes) ? Math.ceil(bytes) : undefined;
}
