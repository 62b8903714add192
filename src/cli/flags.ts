import { InvalidArgumentError } from 'commander';

/** Parses a flag that takes a whole number of at least `least`. */
export function wholeNumber(least: number): (value: string) => number {
  return (value) => {
    if (/^\d{1,15}$/.test(value) && Number(value) >= least) return Number(value);
    throw new InvalidArgumentError(`It takes a whole number, from ${least}.`);
  };
}
