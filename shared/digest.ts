import { hash } from 'node:crypto';

export const digest = (text: string, digits: number) => hash('sha256', text).slice(0, digits);
