/* Classes of ASCII characters. */
#ifndef _CTYPE_H
#define _CTYPE_H

int isalpha(int character);
int isdigit(int character);
int isspace(int character);
int tolower(int character);
int toupper(int character);

#endif
