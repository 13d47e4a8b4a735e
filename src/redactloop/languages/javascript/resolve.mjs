export default (name, from) => import.meta.resolve(name, from);
