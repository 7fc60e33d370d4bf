// Intl's classes may be called without `new`, and their format and compare
// functions are bound, so that `rows.map(f.format)` works.
function define(name, members) {
  function Class(locales, options) {
    const self = new.target ? this : Object.create(Class.prototype);
    const { resolved, ...methods } = members(locales, options);
    methods.resolvedOptions = () => ({ ...options, locale: "en-US", ...resolved });
    for (const [key, value] of Object.entries(methods)) {
      Object.defineProperty(self, key, { value, writable: true, configurable: true });
    }
    return self;
  }
  Object.defineProperty(Class, "name", { value: name });
  Object.defineProperty(Class.prototype, Symbol.toStringTag, { value: "Intl." + name });
  return Class;
}

return {
  NumberFormat: define("NumberFormat", (locales, options) => {
    host.checkLocale(locales);
    const [format, resolved] = host.numberFormat(options);
    return { format, resolved };
  }),
  DateTimeFormat: define("DateTimeFormat", (locales, options) => {
    const format = host.dateFormat(locales, options);
    return { format: (date = Date.now()) => format(Number(date)), resolved: { timeZone: "UTC" } };
  }),
  Collator: define("Collator", (_, options) => ({ compare: host.collator(options) })),
};
