/** What a promise rejects with. It is an error if it resolves. */
export function rejection(promise) {
  return promise.then(
    (value) => Promise.reject(new Error(`expected a failure, and got ${JSON.stringify(value)}`)),
    (error) => error,
  );
}
