/* Classes of ASCII characters. */
#include <ctype.h>

int isalpha(int character)
{
    return tolower(character) != toupper(character);
}

int isdigit(int character)
{
    return character >= '0' && character <= '9';
}

int isspace(int character)
{
    return character == ' ' || (character >= '\t' && character <= '\r');
}

int tolower(int character)
{
    return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

int toupper(int character)
{
    return character >= 'a' && character <= 'z' ? character - 'a' + 'A' : character;
}
