/** Works out `derive` once for each object, and keeps the answer as long as that object. Neither may change. */
export function remembered<Source extends object, Derived extends object>(
  derive: (source: Source) => Derived,
): (source: Source) => Derived {
  const known = new WeakMap<Source, Derived>();
  return (source) => {
    let derived = known.get(source);
    if (!derived) known.set(source, (derived = derive(source)));
    return derived;
  };
}
