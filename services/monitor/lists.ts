// Lists that are kept for long. A spread or `filter` leaves room for 16 more items; these do not.

export const plus = <Item>(list: Item[], item: Item): Item[] => list.concat([item]);

export const without = <Item>(list: Item[], item: Item): Item[] =>
  list.filter((each) => each !== item).slice();
