// Keeps a result until what it depends on changes.

/**
 * @template Result
 * @param {() => unknown[]} inputs compared one by one, by identity
 * @param {() => Result} compute
 * @returns {() => Result}
 */
export function memo(inputs, compute) {
    /** @type {{inputs: unknown[], result: Result} | undefined} */
    let last;
    return () => {
        const present = inputs();
        if (!last?.inputs.every((input, i) => input === present[i]))
            last = { inputs: present, result: compute() };
        return last.result;
    };
}

/**
 * @template Result
 * @param {() => Result} compute
 */
export function once(compute) {
    return memo(() => [], compute);
}
