/** The places of Assay's own in which the user is typing now. The editor does not tell where its focus is. */
export const typingIn = new Set<object>();
