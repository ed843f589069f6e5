/** The list without `item` if it has it, and otherwise with it. */
export const toggled = (list: string[], item: string) =>
  list.includes(item) ? list.filter((each) => each !== item) : [...list, item];
