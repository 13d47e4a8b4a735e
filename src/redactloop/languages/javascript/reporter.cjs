// Reports the tests of node:test in the form that Jest and Vitest share.
"use strict";

module.exports = async function* (events) {
  const assertionResults = [];
  const names = [];
  for await (const { type, data } of events) {
    if (type === "test:start") names.splice(data.nesting, Infinity, data.name);
    if ((type === "test:pass" || type === "test:fail") && !data.skip && !data.todo) {
      const error = data.details.error;
      assertionResults.push({
        fullName: [...names.slice(0, data.nesting), data.name].join(" "),
        status: error ? "failed" : "passed",
        failureMessages: error ? [String(error.cause?.message ?? error.message)] : [],
      });
    }
  }
  yield JSON.stringify({ testResults: [{ name: "", assertionResults }] });
};
