import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { HOME_LINKS, type Links } from './route.js';

export const LinksContext = createContext<Links>(HOME_LINKS);

/** Links that stay within what is being looked at: the server's data, or a paste's. */
export const useLinks = (): Links => useContext(LinksContext);
